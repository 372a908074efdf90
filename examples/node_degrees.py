"""How many edges enter and leave each node. A line is an edge: its source and its target."""


def mapper(line):
    source, target = line.split()
    yield source, "out"
    yield target, "in"


def reducer(node, ends):
    entering = sum(end == "in" for end in ends)
    yield node, {"in": entering, "out": len(ends) - entering}
