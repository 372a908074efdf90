import sys

from hypothesis import given
from hypothesis import strategies as st

from mrfast._native.tokenize import split

SPACES = [chr(point) for point in range(sys.maxunicode + 1) if chr(point).isspace()]


def words(text):
    return [word.decode() for word in split(text.encode())]


def test_every_character_splits_as_python_does():
    text = "x".join(chr(point) for point in range(0x11000) if not 0xD800 <= point < 0xE000)
    assert words(text) == text.split()


def test_each_space_at_each_offset_of_a_chunk():
    for space in SPACES:
        for offset in [*range(130), *range(4090, 4100)]:
            for text in ("a" * offset + space, "a" * offset + space + "b"):
                assert words(text) == text.split()


@given(st.lists(st.sampled_from([*SPACES, "a", "\0", "é", "\u200b", "…", "a" * 70, "a " * 2100])))
def test_mixed_text_splits_as_python_does(parts):
    assert words("".join(parts)) == "".join(parts).split()
