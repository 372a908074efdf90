"""Joins customers with their orders: how many each placed, and the dearest item."""

from mrjob.job import MRJob


class MROrderJoin(MRJob):
    def mapper(self, _, line):
        fields = line.split(",")
        if len(fields) == 3:
            yield fields[0], ("customer", fields[1])
        elif len(fields) == 7 and fields[0].isdigit():
            yield fields[2], ("order", float(fields[6]))

    def reducer(self, customer_id, values):
        name = None
        prices = []
        for value in values:
            if value[0] == "customer":
                name = value[1]
            else:
                prices.append(value[1])
        if name is not None and prices:
            yield name, (len(prices), max(prices))


if __name__ == "__main__":
    MROrderJoin.run()
