"""Optional compression of a run's blocks."""

from functools import cache
from typing import Any


@cache
def block_codec(name: str) -> Any:
    import pyarrow

    return pyarrow.Codec("lz4_raw" if name == "lz4" else name, compression_level=1)
