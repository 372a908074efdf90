"""Polars: lazy queries on its streaming engine."""

import polars as pl

from benchmarks.peers import AVERAGED, main, only_part


def sink(pairs: pl.LazyFrame, output: str) -> None:
    pairs.sink_csv(
        only_part(output),
        separator="\t",
        include_header=False,
        quote_style="never",
        maintain_order=False,
    )


def words(source: str, output: str) -> None:
    fields = pl.col("line").str.strip_chars_start(" ").str.split(" ")
    found = pl.scan_lines(source, name="line").select(word=fields).explode("word")
    sink(found.filter(pl.col("word") != "").group_by("word").len(), output)


def means(source: str, output: str) -> None:
    sink(pl.scan_csv(source, separator=" ").select(pl.col(AVERAGED).mean()).unpivot(), output)


def index(source: str, output: str) -> None:
    schema = {"id": pl.String, "text": pl.String}
    postings = (
        pl.scan_csv(source, separator="\t", has_header=False, quote_char=None, schema=schema)
        .select("id", word=pl.col("text").str.to_lowercase().str.split(" "))
        .explode("word")
        .filter(pl.col("word") != "")
        .group_by("word")
        .agg(pl.col("id").unique().sort())
        .with_columns(pl.col("id").list.join(","))
    )
    sink(postings, output)


def group_by(source: str, output: str) -> None:
    sales = pl.scan_csv(source) if source.endswith(".csv") else pl.scan_parquet(source)
    sink(sales.group_by("store").agg((pl.col("units") * pl.col("price")).sum()), output)


def sort_lines(source: str, output: str) -> None:
    pl.scan_lines(source, name="line").sort("line").sink_csv(
        only_part(output), include_header=False, quote_style="never", line_terminator="\r\n"
    )


def sort_records(source: str, output: str) -> None:
    # Polars neither reads nor writes fixed-width records, but shares numpy's arrays. Imported
    # here, so that the other jobs do not pay for them.
    import numpy as np

    from benchmarks.records import RECORD, SIZE, key_halves

    records = np.memmap(source, RECORD, "r")
    high, low = key_halves(records)
    rows = np.asarray(records).view(np.uint32).reshape(-1, SIZE // 4)
    frame = pl.DataFrame({"high": high, "low": low.astype(np.uint16), "record": rows})
    frame.sort("high", "low")["record"].to_numpy().tofile(only_part(output))


if __name__ == "__main__":
    main(words, means, index, group_by, sort_lines, sort_records)
