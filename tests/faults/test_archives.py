"""Compressed input is read to its true end, or fails."""

import bz2
import gzip
import lzma
import os

import pyarrow as pa
import pytest
from support import numbered, write

import mrfast

COMPRESS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}
TEXT = numbered(3000)


@pytest.fixture(params=COMPRESS)
def suffix(request):
    return request.param


def archive(suffix, *members):
    return b"".join(COMPRESS[suffix](member.encode()) for member in members)


def lines(path, workers=0, **settings):
    return [line for _, line in mrfast.run(path, workers=workers, **settings)]


def test_archive_is_never_split_by_offset(suffix, workers):
    path = write(f"in.txt.{suffix}", archive(suffix, TEXT))
    result = mrfast.run(path, split_size=100, workers=workers)
    assert list(result) == [(path, line) for line in TEXT.splitlines()]


def test_every_member_is_read_and_a_line_may_span_them(suffix):
    path = write(f"in.{suffix}", archive(suffix, "a\nb", "", "c\r", "\n", TEXT))
    assert lines(path, split_size=10) == ["a", "bc", *TEXT.splitlines()]


def test_whole_file_holds_every_member(suffix):
    path = write(f"in.{suffix}", archive(suffix, "a\n", "b\n"))
    assert lines(mrfast.files(path)) == ["a\nb\n"]


def test_archive_of_nothing_is_an_empty_input(suffix):
    assert lines(write(f"in.{suffix}", archive(suffix, ""))) == []


def test_folder_may_mix_codecs():
    for suffix in COMPRESS:
        write(f"in/file.{suffix}", archive(suffix, suffix))
    write("in/file.txt", "txt")
    assert lines("in") == ["bz2", "gz", "txt", "xz", "zst"]


def test_archive_cut_anywhere_but_between_members_fails(suffix):
    first, second = archive(suffix, "one\ntwo\n"), archive(suffix, "three\n")
    accepted = []
    for size in range(len(first + second)):
        path = write(f"cut.{suffix}", (first + second)[:size])
        try:
            lines(path)
        except mrfast.InputError as error:
            assert path in str(error)
        else:
            accepted.append(size)
    assert accepted == [len(first)]


def test_truncated_archive_leaves_no_output(suffix, workers):
    path = write(f"cut.{suffix}", archive(suffix, TEXT)[:-5])
    with pytest.raises(mrfast.InputError, match=path):
        lines(path, workers, output="out")
    assert os.listdir() == [path]


@pytest.mark.parametrize("wrap", [str, mrfast.files], ids=["lines", "whole"])
@pytest.mark.parametrize("contents", ["", TEXT], ids=["zero bytes", "plain text"])
def test_file_that_is_no_archive_fails(contents, wrap, suffix, book):
    path = write(f"fake.{suffix}", contents)
    with pytest.raises(mrfast.InputError, match=path):
        lines([book, wrap(path)])


@pytest.mark.parametrize("member", [0, 1], ids=["first member", "second member"])
@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz"])  # These always carry a checksum.
def test_damaged_member_fails(suffix, member):
    members = [bytearray(archive(suffix, TEXT)) for _ in range(2)]
    members[member][len(members[member]) // 2] ^= 0x10
    path = write(f"damaged.{suffix}", b"".join(members))
    with pytest.raises(mrfast.InputError, match=path):
        lines(path)


def test_member_with_a_damaged_header_is_not_taken_for_the_end(suffix):
    path = write(f"damaged.{suffix}", archive(suffix, "a\n") + b"X" + archive(suffix, "b\n")[1:])
    with pytest.raises(mrfast.InputError, match=path):
        lines(path)


def test_xz_members_may_be_padded_with_zeros():
    assert lines(write("in.xz", archive("xz", "a\n") + bytes(4) + archive("xz", "b\n"))) == [
        "a",
        "b",
    ]
