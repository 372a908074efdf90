"""The mean of one column, in two steps. Run it with `mrfast mrjob`.

With n rows in √n buckets, no key has more than about √n values in either step.
"""

import math
import zlib

from mrjob.job import MRJob
from mrjob.step import MRStep


class MeanInBuckets(MRJob):
    def configure_args(self):
        super().configure_args()
        self.add_passthru_arg("--column", type=int, default=0, help="counted from 0")
        self.add_passthru_arg("--rows", type=int, default=1_000_000, help="roughly how many")

    def steps(self):
        return [MRStep(mapper=self.scatter, reducer=self.add_up), MRStep(reducer=self.divide)]

    def scatter(self, _, line):
        try:
            number = float(line.split()[self.options.column])
        except (IndexError, ValueError):  # a header, or a blank line
            return
        # A hash, unlike a random bucket, rounds the sums the same way in every run.
        yield zlib.crc32(line.encode()) % math.isqrt(self.options.rows), number

    def add_up(self, _bucket, numbers):
        numbers = list(numbers)
        yield "mean", (sum(numbers), len(numbers))

    def divide(self, key, buckets):
        totals, counts = zip(*buckets, strict=True)
        yield key, sum(totals) / sum(counts)


if __name__ == "__main__":
    MeanInBuckets.run()
