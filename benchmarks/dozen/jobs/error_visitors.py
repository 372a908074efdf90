"""How many addresses met an error on each page of a web server's log."""

import re

import mrfast

REQUEST = re.compile(r'(\S+) \S+ \S+ \[([^\]]+)\] "(\w+) (\S+) [^"]*" (\d{3}) (\d+|-)')


def mapper(_, line):
    match = REQUEST.match(line)
    if not match:
        mrfast.count("unparsed")
        return
    if int(match.group(5)) >= 400:
        yield match.group(4), match.group(1)


def reducer(page, addresses):
    yield page, len(set(addresses))
