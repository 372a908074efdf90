"""The mean of every column at once. Run it with `mrfast mrjob`."""

from mrjob.job import MRJob


class MeanOfColumns(MRJob):
    def mapper(self, _, line):
        try:
            numbers = [float(field) for field in line.split()]
        except ValueError:  # a header
            return
        yield from enumerate(numbers)

    def reducer(self, column, numbers):
        total = count = 0
        for number in numbers:
            total += number
            count += 1
        yield column, total / count


if __name__ == "__main__":
    MeanOfColumns.run()
