"""DuckDB: SQL over its parallel CSV reader."""

import duckdb

from benchmarks.peers import AVERAGED, main, only_part

RAW = r"delim = '\t', quote = '', escape = '', header = false, auto_detect = false"
RAW_OUTPUT = r"FORMAT csv, DELIMITER '\t', QUOTE '', ESCAPE '', HEADER false"
ROW_GROUP = 122_880


def copy(query: str, source: str, output: str) -> None:
    duckdb.execute("SET preserve_insertion_order = false")
    duckdb.execute(
        f"COPY ({query}) TO $part ({RAW_OUTPUT})",
        {"source": source, "part": only_part(output)},
    )


def words(source: str, output: str) -> None:
    query = f"""
        SELECT word, count(*)
        FROM (SELECT unnest(string_split(ltrim(line), ' ')) AS word
              FROM read_csv($source, columns = {{line: 'VARCHAR'}}, {RAW}))
        WHERE word <> ''
        GROUP BY word
    """
    copy(query, source, output)


def means(source: str, output: str) -> None:
    averages = ", ".join(f"avg({column}) AS {column}" for column in AVERAGED)
    query = f"""
        UNPIVOT (SELECT {averages} FROM read_csv($source, delim = ' ', header = true))
        ON COLUMNS(*)
    """
    copy(query, source, output)


def index(source: str, output: str) -> None:
    query = f"""
        SELECT word, array_to_string(list_sort(list(id)), ',')
        FROM (SELECT id, unnest(list_distinct(string_split(lower(text), ' '))) AS word
              FROM read_csv($source, columns = {{id: 'VARCHAR', text: 'VARCHAR'}}, {RAW}))
        WHERE word <> ''
        GROUP BY word
    """
    copy(query, source, output)


def group_by(source: str, output: str) -> None:
    reader = "read_csv" if source.endswith(".csv") else "read_parquet"
    copy(f"SELECT store, sum(units * price) FROM {reader}($source) GROUP BY store", source, output)


def sort_lines(source: str, output: str, memory: str = "", scratch: str = "") -> None:
    if memory:
        duckdb.execute("SET memory_limit = ?", [memory])
        duckdb.execute("SET temp_directory = ?", [scratch])
    query = f"FROM read_csv($source, columns = {{line: 'VARCHAR'}}, {RAW}) ORDER BY line"
    duckdb.execute(
        f"COPY ({query}) TO $part ({RAW_OUTPUT}, NEW_LINE '\r\n')",
        {"source": source, "part": only_part(output)},
    )


def sort_records(source: str, output: str) -> None:
    # DuckDB has no reader of fixed-width records, but scans Arrow without a copy. Imported here,
    # so that the other jobs do not pay for them.
    import pyarrow as pa

    from benchmarks.records import SIZE

    data = pa.memory_map(source).read_buffer()
    column = pa.Array.from_buffers(pa.binary(SIZE), data.size // SIZE, [None, data])
    # In row groups, because each of its threads takes whole batches.
    table = pa.Table.from_batches(pa.table({"record": column}).to_batches(ROW_GROUP))
    # Writing Arrow's buffers takes a quarter of the time of `COPY ... (FORMAT blob)`.
    with open(only_part(output), "wb") as file:
        for batch in duckdb.from_arrow(table).order("record").to_arrow_reader(ROW_GROUP):
            _, _, records = batch["record"].buffers()
            file.write(records[: len(batch) * SIZE])


if __name__ == "__main__":
    main(words, means, index, group_by, sort_lines, sort_records)
