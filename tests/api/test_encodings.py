"""Text that is not plain UTF-8 with LF."""

import codecs
import gzip

import pytest
from support import write

import mrfast

SAMPLES = {
    "latin-1": "café\x85crème",
    "cp1252": "“quoted” €5",
    "shift_jis": "表示ソフト",
    "gb18030": "汉字😀",
    "iso2022_jp": "日本語 and back",
    "cp037": "EBCDIC has another LF",
    "utf-8-sig": "é",
    "utf-16": "é😀",
    "utf-16-be": "é😀",
    "utf-32": "é😀",
}


def values(inputs, **settings):
    return [value for _, value in mrfast.run(inputs, workers=0, **settings)]


@pytest.mark.parametrize("split_size", [7, "1M"])
@pytest.mark.parametrize("encoding", SAMPLES)
def test_text_is_decoded_as_told(encoding, split_size):
    lines = [SAMPLES[encoding], "", SAMPLES[encoding] * 3]
    path = write("in.txt", "\r\n".join(lines).encode(encoding))
    assert values(path, encoding=encoding, split_size=split_size) == lines


def test_inputs_own_encoding_wins_over_the_setting():
    inputs = [
        mrfast.text(write("a", "é".encode("utf-16")), encoding="utf-16"),
        write("b", "é".encode("latin-1")),
        mrfast.files(write("c", "é".encode()), encoding="utf-8"),
        mrfast.files(write("d", "é".encode("latin-1"))),
    ]
    assert values(inputs, encoding="latin-1") == ["é"] * 4


def test_compressed_text_is_decoded_too():
    path = write("in.txt.gz", gzip.compress("é\nü\n".encode("utf-16")))
    assert values(path, encoding="utf-16") == ["é", "ü"]


@pytest.mark.parametrize("split_size", [1, 2, 3, 4, "1M"])
def test_bom_is_dropped_only_at_the_start_of_each_file(split_size):
    paths = [write(name, "\ufeffone\n\ufefftwo\n") for name in "ab"]
    assert values(paths, split_size=split_size) == ["one", "\ufefftwo"] * 2


def test_bom_is_dropped_from_whole_and_compressed_files():
    data = codecs.BOM_UTF8 + b"one"
    inputs = [mrfast.files(write("a", data)), write("b.gz", gzip.compress(data))]
    assert values(inputs) == ["one", "one"]


def test_file_of_only_a_bom_is_empty():
    assert values(write("in.txt", codecs.BOM_UTF8)) == []


def test_crlf_and_lf_may_be_mixed():
    assert values(write("in.txt", "a\r\nb\n\r\nc\r\r\n")) == ["a", "b", "", "c\r"]


def test_unknown_encoding_of_an_input_is_refused(book):
    with pytest.raises(mrfast.UsageError, match="no-such-encoding"):
        values(mrfast.text(book, encoding="no-such-encoding"))
