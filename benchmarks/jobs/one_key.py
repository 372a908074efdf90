"""Send every word to one key, and read its values twice."""

from zlib import crc32


def mapper(path, line):
    for word in line.split():
        yield "all", word


def reducer(key, words):
    for reading in ("first", "second"):
        checksum = 0  # chained, so it depends on the order
        for word in words:
            checksum = crc32(word.encode(), checksum)
        yield reading, checksum
