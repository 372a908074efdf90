"""Trains on lines of `label TAB text`, and labels texts: `python naive_bayes.py LINES TEXT...`."""

import sys
from collections import Counter
from math import log

import mrfast


def features(line):
    label, text = line.split("\t")
    yield (label, None), 1
    for word in text.split():
        yield (label, word), 1


counts = Counter(dict(mrfast.run(sys.argv[1], features, sum)))
vocabulary = {word for _, word in counts if word}
sizes = {label: sum(counts[label, w] + 1 for w in vocabulary) for label, word in counts if not word}


def score(label, words):
    return log(counts[label, None]) + sum(log((counts[label, w] + 1) / sizes[label]) for w in words)


for text in sys.argv[2:]:
    known = [word for word in text.split() if word in vocabulary]
    print(max(sizes, key=lambda label: score(label, known)))
