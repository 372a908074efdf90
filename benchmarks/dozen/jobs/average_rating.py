"""The mean rating of each film that has enough ratings."""

from mrjob.job import MRJob


class MRAverageRating(MRJob):
    def configure_args(self):
        super().configure_args()
        self.add_passthru_arg("--min-count", type=int, default=10)

    def mapper(self, _, line):
        fields = line.strip().split("\t")
        if len(fields) == 4:
            yield int(fields[1]), float(fields[2])

    def reducer(self, movie_id, ratings):
        total = 0
        count = 0
        for rating in ratings:
            total += rating
            count += 1
        if count >= self.options.min_count:
            yield movie_id, round(total / count, 2)


if __name__ == "__main__":
    MRAverageRating.run()
