"""The status page, as a file and live."""

import http.client
import os
import socket
import time
from html.parser import HTMLParser
from pathlib import Path

import pytest
from support import MRFAST, cli, first_time, script, started, wait_until, words, write

import mrfast

MARKUP = "<script>document.title='x'</script><img src=x>&amp;\"'"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts, self.marks = set(), [], []
        self.feed(text)

    def handle_starttag(self, name, attributes):
        self.tags.add(name)
        if name == "rect":
            self.marks.append(dict(attributes)["class"])

    def handle_data(self, text):
        self.texts.append(text)

    def has(self, text):
        return any(text in found for found in self.texts)

    def after(self, text):
        return self.texts[self.texts.index(text) + 1]


def report():
    return Page(Path("job.html").read_text())


def test_a_report_shows_attempts_failures_and_counters():
    def mapper(line):
        if line == "b" and first_time("b"):
            raise KeyError("only once")
        mrfast.count("lines", 1000)
        yield line, 1

    mrfast.run(write("in.txt", "a\nb\nc\n"), mapper, sum, split_size=2, report="job.html")
    page = report()
    assert page.has("mrfast job: succeeded")
    assert (page.marks.count("map"), page.marks.count("failed")) == (3, 1)
    assert "reduce" in page.marks
    assert page.after("lines") == "3,000"
    assert page.has("map task 1, attempt 1, on worker")
    assert page.has('raise KeyError("only once")')


@pytest.mark.parametrize("options", [{}, {"sort_values": True}, {"descending": True}])
def test_the_largest_keys_come_with_their_shares(options):
    text = "".join(f"often often often {number}\n" for number in range(5000))
    mrfast.run(write("in.txt", text), words, sum, report="job.html", **options)
    page = report()
    assert 50 < float(page.after("'often'").removesuffix("%")) < 85
    assert page.has("mapper: native")


def test_a_failed_job_has_a_report_in_which_text_stays_text():
    def mapper(line):
        mrfast.count(MARKUP)
        for _ in range(1000):
            yield "<b>", "\udc80" if line else 1

    def reducer(key, values):
        raise ValueError(MARKUP + "\udc80")

    with pytest.raises(mrfast.JobError):
        mrfast.run(write("<i>.txt", "a\n"), mapper, reducer, attempts=2, report="job.html")
    page = report()
    assert page.has("mrfast job: failed") and page.has("gave up after 2 attempts")
    assert page.after(MARKUP) == "1" and page.after("'<b>'") == "100.0%"
    assert page.has(f"ValueError: {MARKUP}")
    assert not page.tags & {"script", "img", "b", "i", "link"}


def test_a_timeout_is_a_failure():
    def mapper(line):
        time.sleep(60 * first_time("hang"))
        yield line, 1

    source = write("in.txt", "a\n")
    mrfast.run(source, mapper, task_timeout=0.5, backups=False, report="job.html")
    assert report().has("it made no progress for 0.5 s")


def test_a_job_that_cannot_start_has_a_report():
    cli("wordcount", "missing.txt", "--report", "job.html", status=1)
    assert report().has("missing.txt")


@pytest.mark.parametrize("path", ["in.txt", "nowhere/job.html", "in.txt/job.html"])
def test_a_bad_path_for_the_report_is_refused_first(path):
    assert "report" in cli("wordcount", write("in.txt", "a"), "--report", path, status=2).stderr
    assert Path("in.txt").read_text() == "a"


def test_a_port_that_is_taken_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(mrfast.UsageError, match=f"port {port}"):
            mrfast.run(write("in.txt", "a"), words, sum, status_port=port)


def test_the_live_page_follows_the_job():
    job = script("""
        import os, time

        def mapper(line):
            while not os.path.exists(os.environ["GO"]):
                time.sleep(0.01)
            yield line, 1
    """)
    command = MRFAST, "run", job, write("in.txt", "a\n"), "--status-port", 0
    with started(*command, env=os.environ | {"GO": os.path.abspath("go")}) as process:
        port = int(process.stderr.readline().rpartition(b":")[2].strip(b"/\n"))

        def ask(method="GET", path="/", **headers):
            connection = http.client.HTTPConnection("127.0.0.1", port)
            connection.request(method, path, headers=headers)
            with connection.getresponse() as response:
                return response.status, response.read().decode()

        wait_until(lambda: "running" in Page(ask()[1]).marks)
        assert ask("POST")[0] == 501
        assert ask(path="/in.txt")[0] == 404
        assert ask(Host="example.com")[0] == 403
        write("go", "")
        assert process.stdout.read() == b"a\t1\n"
        assert process.wait() == 0
