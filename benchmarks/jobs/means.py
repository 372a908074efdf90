"""Average each of the first eight columns, with no combiner."""


def mapper(path, line):
    fields = line.split()
    if fields[0] == "R0":  # the header
        return
    for i in range(8):
        yield f"R{i}", float(fields[i])


def reducer(column, values):
    numbers = list(values)
    yield column, sum(numbers) / len(numbers)
