"""Where mrfast differs from mrjob on purpose, as docs/mrjob.md lists."""

import bz2
import gzip
import json
import os
from pathlib import Path

import pytest
from mrjob_jobs.harness import COUNT, lines, load, run
from support import numbered, snapshot, write

from mrfast import JobError

COMPARATOR = (
    "-Dmapreduce.job.output.key.comparator.class="
    "org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator"
)
TALLY = """
    class Job(MRJob):
        keys = 0
        def mapper(self, _, line):
            yield line, None
        def reducer(self, key, values):
            self.keys += 1
        def reducer_final(self):
            yield "keys", self.keys
"""


@pytest.mark.parametrize("name, compress", [("a.gz", gzip.compress), ("a.bz2", bz2.compress)])
def test_compressed_files_are_read_whole_or_fail(name, compress):
    assert lines(COUNT, write(name, compress(b"a\n") + compress(b"a\n"))) == ['"a"\t2']
    with pytest.raises(JobError, match=name):
        lines(COUNT, write(name, compress(numbered(1000).encode())[:-20]))


def test_a_bom_is_dropped():
    assert lines(COUNT, write("a", "\ufeffa\na\n")) == ['"a"\t2']


def test_stdout_is_in_the_order_of_the_keys_as_json():
    job = load(COUNT)(["--no-conf", write("a", numbered(3000))]).sandbox()
    job.execute()
    assert job.stdout.getvalue().splitlines() == sorted(b'"%d"\t1' % n for n in range(3000))


@pytest.mark.parametrize("others", [{}, {"out/notes.txt": b"mine"}])
def test_old_parts_go_and_other_files_stay(others):
    for path, data in {"out/part-00007": b"old\n", **others}.items():
        write(path, data)
    lines(COUNT, "-o", "out", stdin=b"a")
    assert snapshot("out") == {"out/part-00000": b'"a"\t1\n', "out/_SUCCESS": b"", **others}


def test_a_failed_job_leaves_the_old_parts():
    write("out/part-00000", "old\n")
    with pytest.raises(ZeroDivisionError):
        lines(COUNT.replace("sum(counts)", "1 / 0"), "-o", "out", stdin=b"a")
    assert snapshot("out") == {"out/part-00000": b"old\n"}


def test_success_is_skipped_in_an_input_folder():
    write("in/_SUCCESS", "marker")
    write("in/_other", "a")
    assert lines(COUNT, "in") == ['"a"\t1']


def test_a_reducer_with_state_is_one_task():
    assert lines(TALLY, write("a", numbered(5000)), workers=2, memory="64K") == ['"keys"\t5000']


def test_a_reducer_count_is_honoured_with_hadoops_hash():
    def partition(key):
        code = 1
        for byte in json.dumps(key).encode():
            code = (31 * code + byte) & 0x7FFFFFFF
        return code % 3

    found = [partition(str(n)) for n in range(100)]
    output = lines(TALLY, write("a", numbered(100)), "-Dmapred.reduce.tasks=3")
    assert output == [f'"keys"\t{found.count(n)}' for n in range(3)]


def test_no_reducers_leaves_the_mappers_output():
    assert lines(COUNT, "-Dmapreduce.job.reduces=0", stdin=b"b a") == ['"b"\t1', '"a"\t1']


def test_a_comparator_orders_the_keys():
    source = COUNT.replace("yield word, 1", "yield int(word), 1")
    options = "-Dmapreduce.partition.keycomparator.options=-k1,1nr"
    assert lines(source, COMPARATOR, options, stdin=b"9 10 2 9") == ["10\t1", "9\t2", "2\t1"]


@pytest.mark.parametrize(
    "partitioner",
    ["SORT_VALUES = True", "PARTITIONER = 'org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner'"],
)
@pytest.mark.parametrize("comparator", [[], [COMPARATOR]])
def test_a_key_field_partitioner_keeps_a_prefix_together(partitioner, comparator):
    source = f"""
        class Job(MRJob):
            {partitioner}
            JOBCONF = {{
                "mapreduce.job.reduces": 3,
                "map.output.key.field.separator": "#",
                "mapreduce.partition.keypartitioner.options": "-k1,1",
                "mapreduce.partition.keycomparator.options": "-k1,1 -k2,2nr",
            }}
            def mapper(self, _, line):
                for letter in "abc":
                    yield letter + "#" + line, None
            def reducer(self, key, values):
                yield key, None
    """
    lines(source, *comparator, "-o", "out", stdin=b"9\n10\n2\n")
    parts = sorted(part.read_text() for part in Path("out").glob("part-*"))
    order = (10, 9, 2) if comparator else (10, 2, 9)
    assert parts == ["".join(f'"{letter}#{n}"\tnull\n' for n in order) for letter in "abc"]


def test_map_tasks_follow_the_cores_or_the_split_size():
    source = """
        class Job(MRJob):
            def mapper(self, _, line):
                pass
            def mapper_final(self):
                yield None, None
    """
    path = write("a", "123456789\n" * 60)
    assert len(lines(source, path, "--num-cores=3")) == 6
    assert len(lines(source, path, "--num-cores=3", split_size=200)) == 3


@pytest.mark.parametrize(
    "setup, use, is_here",
    [
        ("seen = []", "seen.append(line)", True),
        ("LIMIT = 1", "LIMIT", False),
    ],
)
def test_a_job_that_changes_globals_runs_in_one_process(setup, use, is_here):
    source = f"""
        {setup}
        class Job(MRJob):
            def mapper(self, _, line):
                {use}
                yield None, os.getpid()
    """
    assert (lines(source, stdin=b"a", workers=2) == [f"null\t{os.getpid()}"]) == is_here


def test_a_failed_task_is_retried_and_counted_once():
    source = f"""
        class Job(MRJob):
            def mapper(self, _, line):
                self.increment_counter("lines", "read")
                yield line, 1
                if not os.path.isdir({os.path.abspath("tried")!r}):
                    os.mkdir({os.path.abspath("tried")!r})
                    raise OSError("just once")
    """
    assert run(load(source), stdin=b"a", workers=2) == (b'"a"\t1\n', [{"lines": {"read": 1}}])


def test_commands_run_under_either_runner():
    source = """
        class Job(MRJob):
            def mapper_cmd(self):
                return "tr a-z A-Z"
            def reducer_cmd(self):
                return "uniq"
    """
    assert lines(source, stdin=b"b\na\nb\n") == ["A", "B"]
