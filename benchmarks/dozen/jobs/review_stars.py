"""How many reviews gave each business each number of stars."""

import json


def mapper(_, line):
    review = json.loads(line)
    yield review["business_id"], review["stars"]


def reducer(business, stars):
    histogram = {}
    for star in stars:
        histogram[star] = histogram.get(star, 0) + 1
    yield business, sorted(histogram.items())
