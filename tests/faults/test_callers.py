"""Callers with threads, locks, signal handlers and other processes of their own."""

import concurrent.futures
import os
import signal
import subprocess
import threading
import time

import reference
from support import python, script, total, words

import mrfast


def test_caller_is_never_forked():
    script("import threading\nlock = threading.Lock()", "shared.py")
    done = python("""
        import os
        import mrfast
        import shared

        os.register_at_fork(before=lambda: print("forked"))

        def mapper(item):
            import shared
            return "locked", shared.lock.locked()

        with shared.lock:
            print(list(mrfast.run(mrfast.items("a"), mapper, workers=1)))
    """)
    assert done.stdout == "[('locked', False)]\n"


def test_workers_do_not_hold_the_callers_descriptors():
    with open("mine", "w") as file:
        os.set_inheritable(file.fileno(), True)
        descriptor, identity = file.fileno(), os.fstat(file.fileno())

        def mapper(item):
            try:
                return "held", os.path.samestat(os.fstat(descriptor), identity)
            except OSError:
                return "held", False

        assert list(mrfast.run(mrfast.items("a"), mapper, workers=1)) == [("held", False)]


def test_jobs_run_at_once_from_several_threads(book, workers):
    def count(weight):
        def mapper(path, line):
            time.sleep(0)
            mrfast.count("weight", weight)
            for word in line.split():
                mrfast.emit(word, weight)

        result = mrfast.run(book, mapper, total, workers=workers, split_size=5000)
        return list(result), result.counters

    with concurrent.futures.ThreadPoolExecutor(3) as threads:
        results = list(threads.map(count, [1, 2, 3]))
    for weight, (pairs, counters) in enumerate(results, 1):
        assert pairs == [(word, weight * n) for word, n in reference.word_counts(book)]
        assert counters == {"weight": weight * len(reference.lines(book))}


def test_end_of_a_thread_that_ran_a_job_does_not_disturb_the_next(book):
    release = threading.Event()
    ran = threading.Event()

    def earlier():
        mrfast.run(book, words, sum, workers=1).close()
        ran.set()
        release.wait()

    thread = threading.Thread(target=earlier, daemon=True)
    thread.start()
    assert ran.wait(30)
    threading.Timer(0.3, release.set).start()
    result = mrfast.run(mrfast.items("a"), lambda a: (a, time.sleep(0.5)), attempts=1, workers=1)
    thread.join()
    assert list(result) == [("a", None)]


def test_callers_own_children_are_left_alone(book):
    with subprocess.Popen(["sleep", "100"]) as running, subprocess.Popen(["false"]) as ended:
        try:
            mrfast.run(book, words, sum, workers=2).close()
            assert running.poll() is None
            assert ended.wait() == 1
        finally:
            running.kill()


def test_job_leaves_the_callers_state_as_it_was(book, workers):
    def state():
        handlers = [signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM, signal.SIGCHLD)]
        return handlers, dict(os.environ), os.getcwd(), os.listdir("/dev/fd"), threading.enumerate()

    before = state()
    mrfast.run(book, words, sum, output="out", workers=workers).close()
    assert state() == before


def test_task_may_start_processes_of_its_own():
    done = python("""
        import multiprocessing
        import subprocess
        import mrfast

        def mapper(number):
            with multiprocessing.get_context("fork").Pool(1) as pool:
                return pool.apply(abs, [number]), subprocess.run(["false"]).returncode

        print(list(mrfast.run(mrfast.items([-3]), mapper, workers=1)))
    """)
    assert done.stdout == "[(3, 1)]\n"
