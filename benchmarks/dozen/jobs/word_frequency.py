"""How often each word occurs."""

import re

from mrjob.job import MRJob

WORD_RE = re.compile(r"[\w']+")


class MRWordFrequency(MRJob):
    def mapper(self, _, line):
        for word in WORD_RE.findall(line):
            yield word.lower(), 1

    def combiner(self, word, counts):
        yield word, sum(counts)

    def reducer(self, word, counts):
        yield word, sum(counts)


if __name__ == "__main__":
    MRWordFrequency.run()
