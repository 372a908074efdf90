"""For each host, the words that it uses more than once. A line is a URL, a tab and its text."""

from collections import Counter
from urllib.parse import urlsplit


def mapper(line):
    url, text = line.split("\t")
    yield urlsplit(url).hostname, Counter(text.lower().split())


def reducer(host, vectors):
    total = Counter()
    for vector in vectors:
        total.update(vector)
    yield host, {word: count for word, count in total.items() if count > 1}
