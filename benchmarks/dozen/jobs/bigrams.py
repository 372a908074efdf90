"""Pairs of neighbouring words that occur more than once."""


def mapper(_, line):
    words = [word.lower() for word in line.replace(",", "").replace(".", "").split()]
    for i in range(len(words) - 1):
        yield (words[i], words[i + 1]), 1


def reducer(bigram, counts):
    total = sum(counts)
    if total > 1:
        yield " ".join(bigram), total
