"""Each store's revenue without its returns, a row at a time."""


def mapper(row):
    if row["status"] != "returned":
        yield row["store"], int(row["units"]) * float(row["price"])


reducer = sum
