"""The exact median price in each city, in bounded memory. Run it with `--input-format csv`."""


def mapper(row):
    yield row["city"], float(row["price"])


sort_values = True


def reducer(city, prices):
    count = len(prices)
    yield city, (prices[(count - 1) // 2] + prices[count // 2]) / 2
