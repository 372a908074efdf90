"""Gives all the parts of a job one schema: the columns of its first row."""

import os
from collections.abc import Sequence
from typing import Any

from mrfast.formats.compression import decompressed
from mrfast.formats.storage import open_file, upload
from mrfast.formats.tableoutput import Shape, conform_csv
from mrfast.formats.writers import PartFile
from mrfast.model.errors import JobError, writing_to
from mrfast.model.settings import COMPRESSIONS
from mrfast.model.tasks import JobSpec, PartInfo

NO_ROWS = ("key", "value")


def unify_rows(parts: Sequence[PartInfo], spec: JobSpec) -> tuple[list[PartInfo], dict[str, Any]]:
    parts = [part for part in parts if part.records] or parts[:1]
    shapes: list[Shape] = [part.shape for part in parts]
    layouts = sorted({layout for shape in shapes for layout in shape.layouts})
    if spec.format == "jsonl":
        return list(parts), {"layouts": layouts}
    columns = shapes[0].first_row if parts[0].records else NO_ROWS
    kinds: dict[str, dict[str, None]] = {name: {} for name in columns}
    for shape in shapes:
        for name, seen in zip(shape.columns, shape.kinds, strict=True):
            if name not in kinds:
                raise JobError(
                    f"a row has the column {name!r}, which the first row lacks. Give every row "
                    "each column, if only as None, or use the format jsonl"
                )
            kinds[name] |= dict.fromkeys(seen)
    schema = _parquet_schema(shapes, kinds) if spec.format == "parquet" else None
    conformed = [
        part
        if (shape.first_row, shape.columns, shape.schema) == (columns, columns, schema)
        else _rewritten(part, columns, schema, spec)
        for part, shape in zip(parts, shapes, strict=True)
    ]
    return conformed, {"layouts": layouts, "kinds": {name: list(kinds[name]) for name in kinds}}


def _parquet_schema(shapes: list[Shape], kinds: dict[str, dict[str, None]]) -> Any:
    import pyarrow

    from mrfast.formats.parquetoutput import widest

    for name, seen in kinds.items():
        if list(seen)[:1] == ["int"] and "float" in seen:
            raise JobError(
                f"the column {name!r} begins with an int, and then has a float; emit floats"
            )
        if len(seen) > 1 and not seen.keys() <= {"int", "float", "decimal"}:
            raise JobError(f"the values of {name!r} have several types, and do not fit one column")
    schema = widest([shape.schema for shape in shapes])
    return pyarrow.schema(
        [schema.field(name) if name in schema.names else (name, pyarrow.null()) for name in kinds]
    )


def _rewritten(part: PartInfo, columns: Sequence[str], schema: Any, spec: JobSpec) -> PartInfo:
    assert spec.parts_folder
    path = os.path.join(spec.parts_folder, f"{os.urandom(6).hex()}.conformed")
    with (
        writing_to(spec.parts_folder),
        open_file(part.path, part.size) as source,
    ):
        if schema is None:
            with PartFile(path, spec) as file:
                plain = decompressed("part" + COMPRESSIONS.get(spec.compression or "", ""), source)
                conform_csv(plain, file.add, part.shape, columns)
                file.seal(part.records, None)
        else:
            from mrfast.formats.parquetoutput import copy_groups, new_writer

            with new_writer(path, schema, spec.compression) as writer:
                copy_groups(source, writer)
    part = PartInfo(path, os.path.getsize(path), part.records)
    return upload(part, spec.upload_to) if spec.upload_to else part
