"""For each page, the pages that link to it. A line is a page and then its links."""


def mapper(line):
    page, *links = line.split()
    for link in links:
        yield link, page


reducer = sorted
