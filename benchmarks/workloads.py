"""What is measured: a job, its input, who runs it, and where the right answer comes from."""

from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks import checks, datasets, reference, sales
from benchmarks import contenders as c
from benchmarks import record_datasets as records

_SEQUENTIAL = checks.SamePairs(reference.sequential)


@dataclass(frozen=True)
class Workload:
    name: str
    job: str
    dataset: datasets.Dataset
    contenders: tuple[c.Contender, ...]
    check: checks.Check = _SEQUENTIAL
    output_under: Path | None = None  # in place of the data folder
    memory_mib: int | None = None  # what the contenders are told, and a cgroup holds them to
    least_runs: int = 1  # for a target that is finer than one long run's noise


_FAST_PEERS = (c.DUCKDB, c.POLARS, c.LOOP)
_ALL_PEERS = (*_FAST_PEERS, c.DASK, c.SPARK, c.MRJOB_LOCAL, c.MRJOB_UJSON)
_SMALL = (c.RUN, c.INTERPRETED, c.BUDGETED, c.MRFAST_MRJOB, *_ALL_PEERS)
_STREAMING = (c.STREAMING, c.HADOOP_STREAMING, c.PIPELINE)
_LARGE = (c.RUN, c.BUDGETED, c.ONE_WORKER, c.TWO_WORKERS, *_FAST_PEERS)

WORDS_1KB = Workload(
    "words-1kb",
    "words",
    datasets.WORDS_1KB,
    (c.WORDCOUNT, c.RUN, c.MRFAST_MRJOB, *_FAST_PEERS, c.MRJOB_INLINE),
)
WORDS_40MB = Workload(
    "words-40mb", "words", datasets.WORDS_40MB, (c.WORDCOUNT, *_SMALL, *_STREAMING)
)
WORDS_400MB = Workload(
    "words-400mb", "words", datasets.WORDS_400MB, (c.WORDCOUNT, *_LARGE, *_STREAMING)
)
MEANS_1M = Workload("means-1m", "means", datasets.MEANS_1M, _SMALL)
MEANS_10M = Workload("means-10m", "means", datasets.MEANS_10M, _LARGE)
INDEX = Workload(
    "index", "index", datasets.DOCUMENTS, (c.RUN, c.INTERPRETED, c.MRFAST_MRJOB, *_ALL_PEERS)
)
STEPS_30 = Workload(
    "steps-30",
    "steps",
    datasets.WORDS_1KB,
    (c.MRFAST_MRJOB, c.MRJOB_INLINE),
    checks.SamePairs(reference.counts_plus_29),
)
MANY_KEYS = Workload(
    "many-keys",
    "words",
    datasets.KEYS_50M,
    (c.BUDGETED,),
    checks.SamePairs(reference.each_key_once),
)
ONE_KEY = Workload(
    "one-key",
    "one_key",
    datasets.KEYS_100M,
    (c.BUDGETED,),
    checks.SamePairs(reference.checksum_twice),
)
FAULTS = Workload(
    "faults",
    "busy",
    datasets.MARKED_LINES,
    (c.RUN, c.UNGUARDED, c.KILLED, c.STALLED),
    checks.SamePairsDespiteFault(reference.sequential),
    least_runs=3,
)


def _sales(name: str, job: str, dataset: sales.Sales, *contenders: c.Contender) -> Workload:
    return Workload(name, job, dataset, contenders, checks.SamePairs(sales.revenue))


BATCH_CSV = _sales("batch-csv", "group_by", sales.CSV, c.CSV_BATCHES, c.DUCKDB, c.POLARS)
BATCH_PARQUET = _sales(
    "batch-parquet", "group_by", sales.PARQUET, c.PARQUET_BATCHES, c.DUCKDB, c.POLARS
)
ROWS_CSV = _sales("rows-csv", "revenue", sales.CSV, c.CSV_ROWS, c.SPARK, c.LOOP)
ROWS_JSONL = _sales("rows-jsonl", "revenue", sales.JSONL, c.JSON_ROWS, c.SPARK, c.LOOP)


def _sort(name: str, job: str, dataset: datasets.Dataset, *contenders: c.Contender) -> Workload:
    return Workload(name, job, dataset, contenders, checks.sorted_records)


def _in_memory(name: str, workload: Workload) -> Workload:
    fast = tuple(one for one in workload.contenders if one not in (c.GNU_SORT, c.HADOOP))
    return replace(workload, name=name, contenders=fast, output_under=Path("/dev/shm"))


def _keys(shape: str, dataset: datasets.Dataset) -> Workload:
    return _sort(f"keys-{shape}", "sort_records", dataset, c.TERASORT)


def _teragen(kind: str, dataset: records.Generated) -> Workload:
    contenders = (c.teragen(dataset.flags),)
    return Workload(f"teragen-{kind}", "teragen", dataset, contenders, checks.same_records)


_SORTERS = (c.TERASORT, c.NUMPY, c.POLARS, c.DUCKDB, c.HADOOP)
_LIMITED_SORTERS = (c.LIMITED_TERASORT, c.LIMITED_DUCKDB, c.LIMITED_GNU_SORT)

FLOOR = Workload("floor", "copy", records.BINARY, (c.COPY, c.SYNCED_COPY), checks.same_records)
SORT_BINARY = _sort("sort-binary", "sort_records", records.BINARY, *_SORTERS)
# ASCII records are also lines, and the peers sort them so: one set of their runs serves as the
# rivals of both `terasort` and `sort`.
SORT_ASCII = _sort("sort-ascii", "sort_lines", records.ASCII, *_SORTERS, c.SORT, c.GNU_SORT)
TMPFS_BINARY = _in_memory("tmpfs-binary", SORT_BINARY)
TMPFS_ASCII = _in_memory("tmpfs-ascii", SORT_ASCII)
LIMITED_10GB = replace(
    _sort("limited-10gb", "sort_lines", records.ASCII_10GB, *_LIMITED_SORTERS),
    memory_mib=c.LIMIT_MIB,
)
KEYS_SKEWED = _keys("skewed", records.SKEWED)
KEY_SHAPES = (
    KEYS_SKEWED,
    _keys("sorted", records.SORTED),
    _keys("reversed", records.REVERSED),
    _keys("equal", records.EQUAL),
    _keys("prefixed", records.PREFIXED),
)
GREP = Workload("grep", "grep", records.ASCII, (c.GREP, c.GNU_GREP), checks.matching_lines)
TERAGEN_BINARY = _teragen("binary", records.BINARY)
TERAGEN_ASCII = _teragen("ascii", records.ASCII)
TERAGEN_SKEWED = _teragen("skewed", records.SKEWED)
TERAVALIDATE = Workload(
    "teravalidate", "teravalidate", records.SORTED, (c.TERAVALIDATE,), checks.valsort_report
)
CLUSTER_WORDS = Workload(
    "cluster-words",
    "words",
    datasets.WORDS_400MB,
    (c.WORDCOUNT, c.CLUSTER_WORDCOUNT, c.DASK_CLUSTER),
)
CLUSTER_SORT = _sort(
    "cluster-sort",
    "sort_records",
    records.BINARY_2GB,
    c.TERASORT,
    c.CLUSTER_TERASORT,
    c.DASK_CLUSTER,
)

ON_TEXT = (
    WORDS_1KB,
    WORDS_40MB,
    WORDS_400MB,
    MEANS_1M,
    MEANS_10M,
    INDEX,
    STEPS_30,
    MANY_KEYS,
    ONE_KEY,
    CLUSTER_WORDS,
)
ON_RECORDS = (
    FLOOR,
    SORT_BINARY,
    SORT_ASCII,
    TMPFS_BINARY,
    TMPFS_ASCII,
    *KEY_SHAPES,
    GREP,
    TERAGEN_BINARY,
    TERAGEN_ASCII,
    TERAGEN_SKEWED,
    TERAVALIDATE,
    LIMITED_10GB,
    CLUSTER_SORT,
)
ON_SALES = (BATCH_CSV, BATCH_PARQUET, ROWS_CSV, ROWS_JSONL)
SCALABLE = (*ON_SALES, *ON_RECORDS, FAULTS)
WORKLOADS = ON_TEXT + SCALABLE
