"""Each order with its customer's name: `python join.py CUSTOMERS.csv ORDERS.jsonl OUTPUT`."""

import sys

import mrfast

customers = mrfast.csv(sys.argv[1], types={"id": int}, mapper=lambda row: (row["id"], row["name"]))
orders = mrfast.jsonl(sys.argv[2], mapper=lambda row: (row["customer"], row))


def join(customer, values):
    name = next(values)  # values come in input order, so a customer precedes the orders
    if isinstance(name, str):
        for order in values:
            yield None, {"name": name, **order}


mrfast.run([customers, orders], reducer=join, output=sys.argv[3], format="csv")
