"""Nothing outlives a job, however it ends."""

import os
import signal
import subprocess
import sys

import pytest
from support import MRFAST, descendants, notes, script, started, wait_until, write

import mrfast

# Each task starts a child, and then holds the GIL where no signal handler can run.
STUCK = """
    import itertools
    import subprocess
    from support import note

    def mapper(line):
        subprocess.Popen(["sleep", "100"], start_new_session=line == "b")
        note("started")
        return line, sum(itertools.repeat(1, 10**11))
"""


@pytest.fixture
def stuck_job():
    write("data/in.txt", "a\nb\n")
    command = "run", script(STUCK), "data/in.txt", "-o", "data/out", "--split-size", 2
    with started(MRFAST, *command, "--workers", 2) as process:
        wait_until(lambda: len(notes()) == 2)
        assert len(descendants(process.pid)) >= 4
        yield process


def everything_ends(scratch):
    wait_until(lambda: not descendants(), seconds=5)
    assert os.listdir(scratch) == []
    assert os.listdir("data") == ["in.txt"]


@pytest.mark.parametrize("send", [os.killpg, os.kill], ids=["to the group", "to the command"])
def test_ctrl_c_exits_130_and_leaves_nothing(send, stuck_job, scratch):
    send(stuck_job.pid, signal.SIGINT)
    assert stuck_job.wait(timeout=5) == 130
    everything_ends(scratch)
    stdout, stderr = stuck_job.communicate()
    assert stdout == b""
    assert b"Traceback" not in stderr


@pytest.mark.parametrize("send", [os.killpg, os.kill], ids=["to the group", "to the command"])
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM], ids=["SIGKILL", "SIGTERM"])
def test_killed_coordinator_leaves_nothing(number, send, stuck_job, scratch):
    send(stuck_job.pid, number)
    assert stuck_job.wait(timeout=5) != 0
    everything_ends(scratch)


def test_ctrl_c_reaches_a_caller_as_keyboard_interrupt(scratch, workers):
    program = script(f"""
        import time
        import mrfast
        from support import note

        def mapper(line):
            note("started")
            time.sleep(100)

        try:
            mrfast.run("data/in.txt", mapper, output="data/out", workers={workers})
        except KeyboardInterrupt:
            print(list(mrfast.run("data/in.txt", workers={workers})))
    """)
    write("data/in.txt", "a\n")
    with started(sys.executable, program) as process:
        wait_until(notes)
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=10) == (b"[('data/in.txt', 'a')]\n", b"")
    assert notes() == ["started"]
    everything_ends(scratch)


@pytest.mark.parametrize("detached", [False, True], ids=["child", "own session"])
def test_process_that_a_task_left_running_ends_with_the_job(detached):
    def mapper(item):
        return item, subprocess.Popen(["sleep", "100"], start_new_session=detached).poll()

    assert list(mrfast.run(mrfast.items("a"), mapper, workers=1)) == [("a", None)]
    wait_until(lambda: not descendants(), seconds=5)
