"""For each word, the files that hold it."""

import re

import mrfast


def mapper(path, line):
    for word in re.findall("[a-z]+", line.lower()):
        yield word, path


reducer = mrfast.reducers.distinct
