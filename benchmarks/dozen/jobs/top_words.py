"""The twenty commonest words, apart from stop words."""

import string

from mrjob.job import MRJob
from mrjob.step import MRStep


class MRTopWords(MRJob):
    def steps(self):
        return [
            MRStep(
                mapper_init=self.load_stop_words,
                mapper=self.mapper_get_words,
                combiner=self.combiner_count,
                reducer=self.reducer_count,
            ),
            MRStep(reducer=self.reducer_top),
        ]

    def load_stop_words(self):
        self.stop_words = {"the", "and", "of", "to", "a", "in", "is", "it", "that", "was"}

    def mapper_get_words(self, _, line):
        for word in line.lower().split():
            word = word.strip(string.punctuation)
            if word and word not in self.stop_words:
                yield word, 1

    def combiner_count(self, word, counts):
        yield word, sum(counts)

    def reducer_count(self, word, counts):
        yield None, (sum(counts), word)

    def reducer_top(self, _, pairs):
        for count, word in sorted(pairs, reverse=True)[:20]:
            yield word, count


if __name__ == "__main__":
    MRTopWords.run()
