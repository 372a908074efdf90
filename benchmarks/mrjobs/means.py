"""Average each of the first eight columns, with no combiner."""

from mrjob.job import MRJob


class Means(MRJob):
    def mapper(self, _, line):
        fields = line.split()
        if fields[0] == "R0":  # the header
            return
        for i in range(8):
            yield f"R{i}", float(fields[i])

    def reducer(self, column, values):
        numbers = list(values)
        yield column, sum(numbers) / len(numbers)


if __name__ == "__main__":
    Means.run()
