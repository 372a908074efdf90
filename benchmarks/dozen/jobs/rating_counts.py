"""How many times each film was rated."""

from mrjob.job import MRJob


class MRRatingCounts(MRJob):
    def mapper(self, key, line):
        (_user_id, movie_id, _rating, _timestamp) = line.split("\t")
        yield movie_id, 1

    def reducer(self, movie_id, occurrences):
        yield movie_id, sum(occurrences)


if __name__ == "__main__":
    MRRatingCounts.run()
