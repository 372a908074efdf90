"""DuckDB: SQL over its parallel CSV reader."""

import duckdb

from benchmarks.peers import AVERAGED, main, only_part

RAW = r"delim = '\t', quote = '', escape = '', header = false, auto_detect = false"


def copy(query: str, source: str, output: str) -> None:
    duckdb.execute("SET preserve_insertion_order = false")
    duckdb.execute(
        rf"COPY ({query}) TO $part (FORMAT csv, DELIMITER '\t', QUOTE '', ESCAPE '', HEADER false)",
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


if __name__ == "__main__":
    main(words, means, index)
