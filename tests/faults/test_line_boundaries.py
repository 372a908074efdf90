"""Lines come out whole and once, wherever splits and buffers end."""

import gzip

import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from support import write

import mrfast

AWKWARD = "\ufeffa\r\n\r\n\né語😀\r\n" + "long" * 5 + "\n\nb\rc\n😀"


def records(path, **settings):
    return list(mrfast.run(path, workers=0, **settings))


@pytest.mark.parametrize("ending", ["", "\n", "\r\n"], ids=repr)
def test_every_split_size_gives_the_same_lines(ending):
    path = write("in.txt", AWKWARD + ending)
    for size in range(1, len(AWKWARD.encode()) + 4):
        assert records(path, split_size=size) == reference.lines(path), size


@given(
    st.lists(st.sampled_from(["a", "bcd", " ", "\n", "\r\n", "\rx", "é", "😀", "\0"]), max_size=30),
    st.integers(1, 30),
)
def test_any_text_at_any_split_size(pieces, size):
    path = write("in.txt", "".join(pieces))
    assert records(path, split_size=size) == reference.lines(path)


def test_line_belongs_to_the_split_that_holds_its_first_byte():
    path = write("in.txt", "aaa\nbbb\ncccccc\ndd\nee\n")
    found = records(path, split_size=8, map_final=lambda: (None, "|"))
    assert " ".join(line for _, line in found) == "aaa bbb | cccccc dd | ee |"


@pytest.mark.parametrize("memory", ["64K", "1G"])
@pytest.mark.parametrize("form", ["plain", "gzip", "utf-16"])
def test_buffers_may_end_inside_a_character_or_a_crlf(form, memory):
    line = "😀" * 15 + "x"  # With CRLF, an odd number of bytes, so buffers end all over it.
    text = f"{line}\r\n" * 70_000
    if form == "gzip":
        source = write("in.gz", gzip.compress(text.encode(), 1))
    else:
        encoding = "utf-8" if form == "plain" else form
        source = mrfast.text(write("in.txt", text.encode(encoding)), encoding=encoding)
    result = mrfast.run(source, lambda line: (line, 1), sum, memory=memory, workers=0)
    assert list(result) == [(line, 70_000)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_only_lf_ends_a_line_and_blank_lines_are_kept(encoding):
    lines = ["", "a\u2028b\u2029c\x85d\x0be\x0cf\x1cg\rh\0i", "", " ", ""]
    path = write("in.txt", "".join(f"{line}\n" for line in lines).encode(encoding))
    assert records(path, encoding=encoding) == [(path, line) for line in lines]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_wide_text_is_not_split_at_a_byte_that_looks_like_lf(encoding):
    lines = ["\u010a\u0a00\u0a0a\u0d0a"] * 4
    path = write("in.txt", "\n".join(lines).encode(encoding))
    for size in range(1, 12):
        assert records(path, encoding=encoding, split_size=size) == [(path, x) for x in lines]
