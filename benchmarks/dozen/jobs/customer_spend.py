"""Customers in order of what they spent."""

from mrjob.job import MRJob
from mrjob.step import MRStep


class MRCustomerSpend(MRJob):
    def steps(self):
        return [
            MRStep(mapper=self.mapper_get_orders, reducer=self.reducer_total),
            MRStep(mapper=self.mapper_total_as_key, reducer=self.reducer_output),
        ]

    def mapper_get_orders(self, _, line):
        row = line.split(",")
        if row[0] != "order_id":
            try:
                yield row[2], int(row[5]) * float(row[6])
            except ValueError:
                self.increment_counter("orders", "malformed", 1)

    def reducer_total(self, customer, amounts):
        yield customer, sum(amounts)

    def mapper_total_as_key(self, customer, total):
        yield "%012.2f" % total, customer

    def reducer_output(self, total, customers):
        for customer in customers:
            yield customer, total


if __name__ == "__main__":
    MRCustomerSpend.run()
