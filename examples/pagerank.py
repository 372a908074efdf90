"""PageRank, a job a round: `python pagerank.py EDGES`. A line is a source and a target."""

import sys

import mrfast

DAMPING, TOLERANCE = 0.85, 1e-6


def edge(line):
    source, target = line.split()
    yield source, [target]
    yield target, []


def start(page, lists):
    yield page, (1.0, [link for links in lists for link in links])


def share(page, state):
    rank, links = state
    yield page, state
    for link in links:
        yield link, rank / len(links)


def gather(page, values):
    before, links = next(value for value in values if isinstance(value, tuple))
    rank = 1 - DAMPING + DAMPING * sum(value for value in values if isinstance(value, float))
    mrfast.count("moving", int(abs(rank - before) > TOLERANCE))
    yield page, (rank, links)


pages = mrfast.run(sys.argv[1], edge, start)
while (pages := mrfast.run(pages, share, gather)).counters.get("moving"):
    pass

# Pages with no links lose rank. Scaling makes up for it, just as sharing it among all would.
total = sum(rank for _, (rank, _) in pages)
for page, (rank, _) in pages:
    print(page, rank / total, sep="\t")
