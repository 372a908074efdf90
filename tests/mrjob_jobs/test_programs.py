"""Whole scripts and drivers under `mrfast mrjob`."""

import gzip
import math
import sys

import pytest
from mrjob_jobs.harness import COUNT, ROOT, commands_agree, program
from support import cli, finished, prose, script, write


def test_an_iterating_driver():
    job = """
        DAMPING = None
        class Job(MRJob):
            INPUT_PROTOCOL = JSONProtocol
            BASE = None
            def mapper(self, page, node):
                yield page, node["links"]
                for link in node["links"]:
                    yield link, node["rank"] // len(node["links"])
            def reducer(self, page, values):
                links, shares = [], 0
                for value in values:
                    if isinstance(value, list):
                        links = value
                    else:
                        shares += value
                self.increment_counter("rank", "total", shares)
                rank = self.BASE + int(shares * DAMPING)
                yield page, {"rank": rank, "links": links}
    """
    program(job, path="rank.py")
    write(
        "0/pages", "".join(f'{n}\t{{"rank": 999, "links": [{n * n % 7}, 1]}}\n' for n in range(7))
    )
    driver = """
        import mrjob, rank
        from mrjob.emr import EMRJobRunner
        for turn in range(2):
            rank.DAMPING, rank.Job.BASE = 0.5 + turn, 7 + turn
            job = rank.Job(args=[str(turn), "-o", str(turn + 1)])
            with job.make_runner() as runner:
                runner.run()
                print(sorted(job.parse_output(runner.cat_output())), runner.counters())
        print(mrjob.__version__, mrjob.compat.jobconf_from_env("no.such", 1))
    """
    assert commands_agree(script(driver, "driver.py"))


def test_workers_see_what_the_script_has_set():
    job = """
        import csv, decimal, time
        csv.field_size_limit(1 << 20)
        decimal.getcontext().prec = 4
        sys.setrecursionlimit(5000)

        class Total:
            def __init__(self, n):
                self.n = n

        class Job(MRJob):
            INTERNAL_PROTOCOL = PickleProtocol
            def mapper(self, _, line):
                yield None, Total(len(next(csv.reader([line]))[0]))
            def reducer(self, _, totals):
                yield sum(total.n for total in totals), str(decimal.Decimal(1) / 3)
                yield sys.getrecursionlimit(), [time.ctime(0), sys.argv, __name__, LATE]
    """
    path = program(job, main="LATE = 1\nprint('before')\nJob.run()\nprint('after')")
    output = commands_agree(path, write("wide.csv", "x" * 200_000), "--cmdenv", "TZ=JST-9")
    assert output.startswith("before\n") and output.endswith("after\n")


def test_a_script_reads_what_its_tasks_left_in_globals():
    job = """
        totals = {}
        class Job(MRJob):
            def mapper(self, _, line):
                yield len(line) % 5, 1
            def reducer(self, key, values):
                totals[key] = sum(values)
    """
    commands_agree(program(job, main="Job.run()\nprint(totals)"), write("a", prose(40)))


def test_the_local_runner_with_commands_and_fresh_globals():
    job = """
        seen = []
        class Job(MRJob):
            def steps(self):
                return [MRStep(
                    mapper_pre_filter="(grep a; false)", mapper=self.number,
                    combiner_cmd="sed s/$/0/", reducer=self.gather,
                )]
            def number(self, _, line):
                seen.append(line)
                if len(seen) > 3:
                    sys.exit(0)
                yield os.environ["SET_UP"], len(seen)
            def gather(self, key, values):
                yield key, [len(seen), *values]
    """
    flags = "-r", "local", "--num-cores=1", "--setup", "export SET_UP=yes"
    assert commands_agree(program(job), write("a", prose(40)), *flags)


def test_the_local_runner_unpacks_for_mapper_raw():
    job = """
        class Job(MRJob):
            def mapper_raw(self, path, uri):
                yield uri, open(path).read()
    """
    assert commands_agree(program(job), write("a.gz", gzip.compress(b"text")), "-r", "local")


def test_plain_python_runs_a_script_that_imports_from_mrfast():
    source = "from mrfast.mrjob import MRJob, MRStep\nif True:" + COUNT + "\nJob.run()"
    done = finished(sys.executable, write("job.py", source), stdin=b"b a b\n")
    assert done.stdout == '"a"\t1\n"b"\t2\n'


def test_a_job_that_cannot_be_pickled_runs_in_one_process():
    job = """
        import threading
        lock = threading.Lock()
        class Job(MRJob):
            def mapper(self, _, line):
                with lock:
                    yield line, 1
    """
    done = cli("mrjob", program(job), stdin=b"a")
    assert done.stdout == '"a"\t1\n' and "runs in one process" in done.stderr


def test_print_goes_to_stderr_and_counters_are_logged():
    job = """
        class Job(MRJob):
            def mapper(self, _, line):
                print("saw", line)
                print("also", file=sys.stderr)
                self.stderr.write(b"hidden\\n")
                self.increment_counter("group", "lines")
                yield line, 1
    """
    done = cli("mrjob", program(job), stdin=b"a\n")
    assert done.stdout == '"a"\t1\n'
    assert "saw a\nalso\n" in done.stderr and "\tgroup\n\t\tlines=1" in done.stderr
    assert "hidden" not in done.stderr


def test_a_failure_shows_the_code_and_the_record():
    job = """
        class Job(MRJob):
            def mapper(self, _, line):
                yield int(line), 1
    """
    done = cli("mrjob", program(job), write("a.txt", "1\n2\nthree\n"), status=1)
    assert not done.stdout
    for part in ("a.txt, line 3", "'three'", "yield int(line), 1", "ValueError"):
        assert part in done.stderr


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        ("job.py -r emr --region x", 2, "use -r inline, -r local or neither"),
        ("job.py --steps", 2, "mrjob removed --steps"),
        ("job.py --no-such-flag", 2, "--no-such-flag"),
        ("job.py missing.txt", 1, "the input missing.txt does not exist"),
        ("other.py", 2, "there is no script other.py"),
    ],
)
def test_bad_command_lines(arguments, status, message):
    program(COUNT)
    stderr = cli("mrjob", *arguments.split(), status=status).stderr
    assert message in stderr and "Traceback" not in stderr


ROWS = [[row * column + 0.5 for column in (1, 2, 3)] for row in range(50)]
MEANS = [math.fsum(column) / len(ROWS) for column in zip(*ROWS, strict=True)]


@pytest.mark.parametrize(
    "command, expected",
    [
        ("mean.py --column 1", {'"mean"': MEANS[1]}),
        ("mean_in_buckets.py --column 2 --rows 50", {'"mean"': MEANS[2]}),
        ("mean_of_columns.py", dict(zip("012", MEANS, strict=True))),
    ],
)
def test_the_mean_examples(command, expected):
    name, *flags = command.split()
    table = write("table", "a b c\n\n" + "".join(" ".join(map(str, row)) + "\n" for row in ROWS))
    output = cli("mrjob", ROOT / "examples" / name, *flags, table).stdout
    assert {key: float(mean) for key, mean in map(str.split, output.splitlines())} == expected
