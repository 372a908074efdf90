"""Text is decoded strictly, and the error says where."""

import gzip
import os

import pytest
from support import note, notes, words, write

import mrfast

INVALID = {
    "latin-1": b"caf\xe9 au lait",
    "lone continuation": b"\x80",
    "overlong": b"\xc0\xaf",
    "surrogate": b"\xed\xa0\x80",
    "beyond Unicode": b"\xf4\x90\x80\x80",
    "cut short": b"\xe8\xaa",
}


@pytest.mark.parametrize("ending", [b"", b"\nfine\n"], ids=["at the end", "in the middle"])
@pytest.mark.parametrize("kind", INVALID)
def test_invalid_utf_8_fails_with_its_file_and_line(kind, ending):
    path = write("bad.txt", "fine é\n".encode() * 300 + INVALID[kind] + ending)
    with pytest.raises(mrfast.InputError, match=r"bad\.txt.*line 301\b"):
        mrfast.run(path, words, sum, output="out", split_size=500, workers=0)
    assert os.listdir() == [path]


def test_line_is_counted_in_the_decompressed_text():
    path = write("bad.gz", gzip.compress(b"a fine line\n" * 200_000 + b"\xff\n"))
    with pytest.raises(mrfast.InputError, match=r"bad\.gz.*line 200,?001\b"):
        mrfast.run(path, lambda line: None, workers=0)


def test_whole_file_is_decoded_strictly():
    with pytest.raises(mrfast.InputError, match=r"bad\.txt"):
        mrfast.run(mrfast.files(write("bad.txt", b"\xff")), workers=0)


def test_utf_16_read_as_utf_8_fails_and_mentions_the_setting():
    with pytest.raises(mrfast.InputError, match="encoding"):
        mrfast.run(write("wide.txt", "text\n".encode("utf-16")), workers=0)


@pytest.mark.parametrize(
    ("encoding", "data"),
    [
        ("ascii", b"fine\n\xe9\n"),
        ("cp1252", b"fine\n\x81\n"),
        ("utf-16", "fine\nab".encode("utf-16")[:-1]),
        ("utf-16-le", "fine\n\ud800x\n".encode("utf-16-le", "surrogatepass")),
    ],
)
def test_other_encodings_are_strict_too(encoding, data):
    with pytest.raises(mrfast.InputError, match=r"bad\.txt.*line 2\b"):
        mrfast.run(write("bad.txt", data), encoding=encoding, workers=0)


def test_bad_input_is_not_retried(workers):
    with pytest.raises(mrfast.InputError):
        mrfast.run(write("bad.txt", b"\xff"), map_init=lambda: note("attempt"), workers=workers)
    assert notes() == ["attempt"]


def test_decoding_error_in_the_users_code_is_not_blamed_on_the_input(book):
    with pytest.raises(mrfast.JobError, match="UnicodeDecodeError") as caught:
        mrfast.run(book, lambda line: (b"\xff".decode(), 1), workers=0)
    assert not isinstance(caught.value, mrfast.InputError)
