"""The job's report, and `mrfast explain`."""

import json
import subprocess
import sys

import support
from compiling import both_ways, reason

import mrfast

SCRIPT = """
    import random
    from mrjob.job import MRJob
    from mrjob.step import MRStep

    class Job(MRJob):
        def configure_args(self):
            super().configure_args()
            self.add_passthru_arg("--shuffle", action="store_true")

        def load(self):
            self.stop = {"a"}

        def words(self, _, line):
            for word in line.split():
                if word not in self.stop:
                    yield word, 1

        def total(self, word, counts):
            if self.options.shuffle:
                word = random.random()
            yield word, sum(counts)

        def steps(self):
            return [MRStep(mapper_init=self.load, mapper=self.words), MRStep(reducer=self.total)]

    Job.run()
"""


def numbers(line):
    yield "sum", float(line)


def explain(*arguments):
    command = [sys.executable, "-m", "mrfast", "explain", *arguments]
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)


def test_the_report_counts_what_fell_back(workers):
    lines = ["1", "2", "nan", "4"] * 50
    report = both_ways(numbers, support.collect, lines, workers=workers, split_size=200)["mapper"]
    assert (report.native, report.records, report.fell_back) == (True, 200, 50)
    assert str(report) == "mapper: native, 25.00% fell back"


def test_the_report_names_the_line():
    def mapper(line):
        yield line, 1
        yield line, callable(line)

    line = mapper.__code__.co_firstlineno + 2
    assert reason(mapper) == f"{__file__}, line {line}: it calls callable()"


def test_the_report_says_that_compiling_is_off(book):
    with mrfast.run(book, support.words, workers=0, compile=False) as result:
        assert "mapper: Python: compiling is off" in str(result.report)


def test_it_stops_trying_where_most_records_fall_back():
    lines = ["nan", "nan", "nan", "1"] * 5000
    report = both_ways(numbers, lines=lines, split_size="1M")["mapper"]
    assert report.fell_back > 0.95 * report.records


def test_it_tries_again_after_a_bad_stretch():
    report = both_ways(numbers, lines=["nan"] * 200 + ["1"] * 20_000, split_size="1M")["mapper"]
    assert report.fell_back < 0.1 * report.records


def test_explain_a_job_file():
    path = support.script("""
        print("loading")

        def mapper(line):
            yield line, 1

        def reducer(key, values):
            yield key, id(values)
    """)
    first, second = explain(path).stdout.splitlines()
    assert first == "step 1 mapper: native"
    assert second.startswith("step 1 reducer: Python: ")
    assert second.endswith("job.py, line 7: it calls id()")


def test_explain_an_mrjob_script_as_json():
    path = support.script(SCRIPT)
    assert json.loads(explain("--json", path).stdout) == [
        {"step": 1, "role": "mapper", "native": True, "reason": ""},
        {"step": 2, "role": "reducer", "native": True, "reason": ""},
    ]
    _, reducer = json.loads(explain("--json", path, "--shuffle").stdout)
    assert not reducer["native"]
    assert "line 20: it calls random()" in reducer["reason"]


def test_explain_a_mapper_that_reads_its_own_input():
    path = support.script("""
        from mrjob.job import MRJob

        class Job(MRJob):
            def mapper_raw(self, path, uri):
                yield path, 1
    """)
    assert explain(path).stdout == "step 1 mapper: Python: it reads its input itself\n"


def test_explain_what_is_no_job():
    assert explain("missing.py").returncode == 2
    assert explain(support.script("x = 1")).returncode == 2
    assert explain(support.script("1 / 0")).returncode == 1
