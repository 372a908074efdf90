"""Pairs as Parquet."""

import os
from collections.abc import Sequence
from typing import Any

import pyarrow
import pyarrow.parquet

from mrfast.formats.arrow import to_array
from mrfast.formats.tableoutput import Row, RowWriter, Shape
from mrfast.model.errors import JobError, UsageError, writing_to

ROW_GROUP_BYTES = 16 << 20


class ParquetWriter(RowWriter):
    def __init__(self, path: str, compression: str | None) -> None:
        super().__init__()
        self._path = path
        self._compression = compression
        self._errors = writing_to(os.path.dirname(path))
        self._held: list[Any] = []
        self._writer: Any = None

    def write(self, rows: Sequence[Row]) -> None:
        try:
            columns = {name: to_array(name, v) for name, v in self.to_columns(rows).items()}
        except UsageError as error:
            raise JobError(str(error)) from None
        self._held.append(pyarrow.table(columns))
        if sum(table.nbytes for table in self._held) >= ROW_GROUP_BYTES:
            self._write_group()

    def finish(self) -> Shape:
        shape = super().finish()
        if self._held or not self._writer:
            self._write_group()
        with self._errors:
            self._writer.close()
        return shape._replace(schema=self._writer.schema)

    def _write_group(self) -> None:
        tables, self._held = self._held or [pyarrow.table({})], []
        written = [self._writer.schema] if self._writer else []
        schema = widest([*written, *(table.schema for table in tables)])
        with self._errors:
            if not self._writer:
                self._writer = new_writer(self._path, schema, self._compression)
            elif schema != self._writer.schema:
                self._writer.close()
                os.rename(self._path, narrow := self._path + ".narrow")
                self._writer = new_writer(self._path, schema, self._compression)
                copy_groups(narrow, self._writer)
                os.unlink(narrow)
            self._writer.write_table(pyarrow.concat_tables(_fit(t, schema) for t in tables))


def new_writer(path: str, schema: Any, compression: str | None) -> Any:
    return pyarrow.parquet.ParquetWriter(
        path, schema, compression=compression or "snappy", write_page_checksum=True
    )


def copy_groups(source: Any, writer: Any) -> None:
    with pyarrow.parquet.ParquetFile(source) as file:
        for number in range(file.num_row_groups):
            writer.write_table(_fit(file.read_row_group(number, use_threads=False), writer.schema))


def widest(schemas: list[Any]) -> Any:
    try:
        return pyarrow.unify_schemas(schemas, promote_options="permissive")
    except pyarrow.ArrowException as error:
        raise JobError(f"the rows do not fit one Parquet schema: {error}") from None


def _fit(table: Any, schema: Any) -> Any:
    """Casts are checked, so nothing is truncated."""
    try:
        columns = [
            table[field.name].cast(field.type)
            if field.name in table.schema.names
            else pyarrow.nulls(len(table), field.type)
            for field in schema
        ]
    except pyarrow.ArrowException as error:
        raise JobError(f"the rows do not fit one Parquet schema: {error}") from None
    return pyarrow.Table.from_arrays(columns, schema=schema)
