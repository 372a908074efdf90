"""`Result`, and the scratch that it owns."""

import gc
import os

import pytest
import reference
from support import TINY, descendants, exactly, output_text, python, snapshot, words

import mrfast


@pytest.fixture(params=[None, "out"], ids=["no output", "output"])
def output(request):
    return request.param


def test_result_can_be_read_many_times_and_side_by_side(book, output, workers):
    result = mrfast.run(book, words, sum, output=output, workers=workers, **TINY)
    expected = reference.word_counts(book)
    assert next(iter(result)) == expected[0]
    assert list(result) == expected
    assert dict(result) == dict(expected)
    assert list(zip(result, result, strict=True)) == [(pair, pair) for pair in expected]


def test_pairs_keep_their_types(output):
    pairs = [((1, "a"), {2: (3,)}), (None, b"\xff"), ("1", 1.0), ([1], {2}), ({"a": 1}, None)]
    result = mrfast.run(mrfast.items(pairs), lambda pair: pair, output=output, workers=0)
    assert exactly(result) == exactly(pairs)


def test_report_counts_the_tasks_of_each_stage(book, workers):
    result = mrfast.run(book, words, sum, partitions=3, split_size=2000, workers=workers)
    first, second = result.report.stages
    assert first.tasks == pytest.approx(os.path.getsize(book) / 2000, abs=1)
    assert second.tasks == 3
    assert (first.attempts, second.attempts) == (first.tasks, 3)
    assert first.name != second.name
    assert first.seconds > 0
    assert second.seconds > 0


def test_to_arrow_has_a_key_and_a_value_column(book):
    table = mrfast.run(book, words, sum, workers=0, **TINY).to_arrow()
    assert table.column_names == ["key", "value"]
    assert table.to_pylist() == [{"key": k, "value": v} for k, v in reference.word_counts(book)]


def test_to_arrow_of_nothing_is_an_empty_table():
    table = mrfast.run(mrfast.items([]), workers=0).to_arrow()
    assert table.to_pydict() == {"key": [], "value": []}


def test_to_arrow_keeps_a_fraction_that_comes_after_many_integers():
    values = [*range(100_000), 0.5]
    table = mrfast.run(mrfast.items(values), workers=0).to_arrow()
    assert table["value"].to_pylist() == values


def test_no_process_outlives_the_call(book):
    result = mrfast.run(book, words, sum, workers=2)
    assert descendants() == []
    assert list(result) == reference.word_counts(book)


def test_close_frees_the_scratch_and_may_be_repeated(book, scratch):
    result = mrfast.run(book, words, sum, workers=0)
    assert os.listdir(scratch)
    result.close()
    assert not os.listdir(scratch)
    result.close()
    with pytest.raises(mrfast.UsageError, match="closed"):
        list(result)


def test_with_closes_the_result_and_leaves_the_output(book, scratch):
    with mrfast.run(book, words, sum, output="out", workers=0) as result:
        pairs = list(result)
    assert not os.listdir(scratch)
    assert output_text("out") == reference.as_text(pairs)
    with pytest.raises(mrfast.UsageError, match="closed"):
        result.to_arrow()


def test_collection_frees_the_scratch_but_not_under_an_iterator(book, scratch):
    pairs = iter(mrfast.run(book, words, sum, workers=0, **TINY))
    gc.collect()
    assert list(pairs) == reference.word_counts(book)
    del pairs
    gc.collect()
    assert not os.listdir(scratch)


def test_result_keeps_only_its_own_pairs_in_scratch(scratch, workers):
    items = mrfast.items(f"{number:0100}" for number in range(10_000))
    with mrfast.run(items, lambda item: ("all", item), len, workers=workers, **TINY) as result:
        assert list(result) == [("all", 10_000)]
        assert sum(len(data or b"") for data in snapshot(scratch).values()) < 10_000


def test_exit_frees_the_scratch_of_a_live_result(scratch):
    done = python("""
        import mrfast

        kept = mrfast.run(mrfast.items("ab"), workers=1)
        print(list(kept))
    """)
    assert done.stdout == "[(0, 'a'), (1, 'b')]\n"
    assert not os.listdir(scratch)


def test_exit_of_a_forked_child_leaves_the_parents_result_alone():
    done = python("""
        import os
        import sys
        import mrfast

        kept = mrfast.run(mrfast.items("ab"), workers=0)
        if os.fork() == 0:
            sys.exit()
        os.wait()
        print(list(kept))
    """)
    assert done.stdout == "[(0, 'a'), (1, 'b')]\n"


def test_result_survives_a_change_of_folder(book, monkeypatch):
    expected = reference.word_counts(book)
    os.mkdir("spill")
    with mrfast.run(book, words, sum, scratch="spill", output="out", workers=0) as result:
        monkeypatch.chdir("out")
        assert list(result) == expected
    assert not os.listdir("../spill")
