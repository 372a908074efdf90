"""List the documents that hold each word."""


def mapper(path, line):
    document, text = line.split("\t")
    for word in text.split():
        yield word.lower(), document


def reducer(word, documents):
    yield word, ",".join(sorted(set(documents)))
