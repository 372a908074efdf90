"""Count each word, and then add 1 to every count in each of 29 more steps."""

from mrjob.job import MRJob
from mrjob.step import MRStep


class Steps(MRJob):
    def split(self, _, line):
        for word in line.split():
            yield word, 1

    def add_one(self, word, count):
        yield word, count + 1

    def total(self, word, counts):
        yield word, sum(counts)

    def steps(self):
        mappers = [self.split] + [self.add_one] * 29
        return [MRStep(mapper=mapper, reducer=self.total) for mapper in mappers]


if __name__ == "__main__":
    Steps.run()
