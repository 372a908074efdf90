"""For each letter, the longest word that begins with it."""

import re


def mapper(path, line):
    for word in re.findall("[a-z]+", line.lower()):
        yield word[0], word


def reducer(letter, words):
    yield letter, max(words, key=len)
