"""The output folder, and the text in its parts."""

import datetime
import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from support import TINY, output_text, parts, shuffle, words

import mrfast

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda values: st.lists(values, max_size=3) | st.dictionaries(st.text(), values, max_size=3),
    max_leaves=6,
).filter(lambda value: not isinstance(value, str))
AWKWARD = st.text("ab\\tn\t\n\r \x1f\u2028é😀", max_size=80)


def written(pairs):
    shuffle(pairs, None, output="out", overwrite=True)
    return output_text("out")


def unescape(field):
    plain = {"t": "\t", "n": "\n", "r": "\r", "\\": "\\"}
    return re.sub(r"\\(.)", lambda match: plain[match[1]], field)


def test_folder_holds_parts_and_a_manifest(book, workers):
    mrfast.run(book, words, sum, output=Path("out"), format="text", workers=workers, **TINY)
    assert output_text("out") == reference.as_text(reference.word_counts(book))
    assert json.loads(Path("out/_SUCCESS").read_text())["format"] == "text"
    assert sorted(os.listdir()) == [book, "out"]


def test_map_only_parts_are_in_input_order(book, workers):
    mrfast.run(book, output="out", workers=workers, **TINY)
    assert len(parts("out")) > 1
    assert output_text("out") == reference.as_text(reference.lines(book))


def test_missing_parents_of_the_output_are_made():
    shuffle([("a", 1)], sum, output="some/new/out/")
    assert output_text("some/new/out") == "a\t1\n"


def test_output_has_the_permissions_of_ordinary_files():
    shuffle([("a", 1)], sum, output="out")
    Path("folder").mkdir()
    Path("file").touch()
    assert os.stat("out").st_mode == os.stat("folder").st_mode
    assert os.stat("out/part-00000").st_mode == os.stat("file").st_mode


@pytest.mark.parametrize(
    ("thing", "text"),
    [
        ('plain "quoted" é😀', 'plain "quoted" é😀'),
        ("", ""),
        ("a\\b\tc\rd\ne", r"a\\b\tc\rd\ne"),
        (-12, "-12"),
        (10**30, "1" + "0" * 30),
        (1.0, "1.0"),
        (1e100, "1e+100"),
        (True, "true"),
        (("é", 1, None), '["é", 1, null]'),
        (["a\tb"], r'["a\tb"]'),
        ({"b": 1, "a": [2]}, '{"b": 1, "a": [2]}'),
        ({10, 9, -1}, "[-1, 9, 10]"),
        ([frozenset([8, 1])], "[[1, 8]]"),
        (np.int64(7), "7"),
        (np.float32(0.5), "0.5"),
        (np.float64(0.1), "0.1"),
        (np.bool_(False), "false"),
        (np.array([[1, 2], [3, 4]]), "[[1, 2], [3, 4]]"),
        ([datetime.date(2020, 2, 29)], '["2020-02-29"]'),
        ([datetime.datetime(2020, 2, 29, 1, 2, 3)], '["2020-02-29T01:02:03"]'),
    ],
    ids=repr,
)
def test_keys_and_values_are_written_alike(thing, text):
    assert written([(thing, thing)]) == f"{text}\t{text}\n"


def test_date_is_written_in_iso_8601():
    assert written([(None, datetime.date(2020, 2, 29))]).strip('"\n') == "2020-02-29"


def test_none_is_left_out_as_a_key_and_null_as_a_value():
    assert written([(None, "only\tvalue"), ("key", None)]) == "only\\tvalue\nkey\tnull\n"


@settings(max_examples=40)
@given(st.lists(st.tuples(AWKWARD, AWKWARD), max_size=5))
def test_any_strings_can_be_read_back(pairs):
    lines = written(pairs).split("\n")[:-1]
    assert [tuple(map(unescape, line.split("\t"))) for line in lines] == pairs


@settings(max_examples=40)
@given(st.lists(JSON, max_size=5))
def test_anything_else_is_what_json_dumps_gives(values):
    expected = "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)
    assert written([(None, value) for value in values]) == expected


def test_value_with_no_text_form_fails_the_job_by_its_type():
    class Opaque:
        pass

    with pytest.raises(mrfast.JobError, match="Opaque"):
        mrfast.run(mrfast.items("a"), lambda item: (item, Opaque()), output="out", workers=0)
    assert not os.listdir()
