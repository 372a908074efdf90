import bz2
import gzip
import os
import shlex
import signal
import zlib
from pathlib import Path

import pytest

from mrfast.cli.main import run_command

DECOMPRESSORS = {".gz": gzip.decompress, ".bz2": bz2.decompress, ".deflate": zlib.decompress}


@pytest.fixture
def read_output():
    """Reads a folder's files by name, decompressed, and without Hadoop's checksums."""

    def read(folder="out"):
        assert Path(folder, "_SUCCESS").read_bytes() == b""
        return {
            str(path.relative_to(folder)): DECOMPRESSORS.get(path.suffix, bytes)(path.read_bytes())
            for path in sorted(Path(folder).rglob("*"))
            if path.is_file() and path.suffix != ".crc" and path.name != "_SUCCESS"
        }

    return read


@pytest.fixture
def streaming(read_output, monkeypatch):
    """Runs `mrfast streaming` in this process, and returns the contents of its parts."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(arguments, *, status=0, workers=0):
        settings = f"--workers {workers} --attempts 2 --overwrite"
        argv = shlex.split(f"streaming {settings} {arguments} -output out")
        assert run_command(argv) == status
        assert os.path.exists("out") == (status == 0)
        return None if status else list(read_output().values())

    return run
