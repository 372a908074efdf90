"""Each user's pages, in the order of the visits. Run it with `--input-format csv`."""


def mapper(row):
    yield row["user"], (int(row["time"]), row["page"])


sort_values = True


def reducer(user, visits):
    yield user, [page for time, page in visits]
