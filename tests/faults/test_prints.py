"""What the user's code prints goes to stderr, and neither spoils the results nor blocks."""

from support import cli, python, script, write


def test_prints_go_to_stderr_and_not_into_the_results(workers):
    job = script("""
        import os
        import subprocess
        import sys

        print("while loading")

        def mapper(line):
            print("by print")
            print("to stderr", file=sys.stderr)
            os.write(1, b"by descriptor\\n")
            subprocess.run(["echo", "by a child"])
            yield line, 1

        def reducer(counts):
            sys.stdout.write("with no newline")
            return sum(counts)
    """)
    done = cli("run", job, write("in.txt", "a\n"), "--workers", workers)
    assert done.stdout == "a\t1\n"
    for text in "while loading", "by print", "to stderr", "by descriptor", "by a child", "newline":
        assert text in done.stderr


def test_prints_in_a_library_call_go_to_stderr_unless_a_debugger_may_need_stdout(workers):
    done = python(f"""
        import mrfast

        print("before")
        mrfast.run(mrfast.items("a"), lambda item: (item, print("inside")), workers={workers})
        print("after")
    """)
    expected = ("before\nafter\n", "inside\n") if workers else ("before\ninside\nafter\n", "")
    assert (done.stdout, done.stderr) == expected


def test_flood_of_prints_does_not_block():
    job = script("""
        def mapper(line):
            print("~" * 1_000_000)
            return line, 1
    """)
    done = cli("run", job, write("in.txt", "a\nb\nc\nd\n"), "--workers", 2, "--split-size", 2)
    assert done.stdout == "a\t1\nb\t1\nc\t1\nd\t1\n"
    assert done.stderr.count("~") == 4_000_000


def test_print_just_before_a_crash_is_not_lost():
    job = script("""
        from support import die

        def mapper(line):
            print("last words")
            die()
    """)
    assert "last words" in cli("run", job, write("in.txt", "a\n"), status=1).stderr


def test_task_that_reads_stdin_finds_it_empty():
    job = script("import sys\ndef mapper(line): return line, len(sys.stdin.read())")
    assert cli("run", job, write("in.txt", "a\n"), stdin=b"the caller's").stdout == "a\t0\n"
