"""List the documents that hold each word."""

from mrjob.job import MRJob


class Index(MRJob):
    def mapper(self, _, line):
        document, text = line.split("\t")
        for word in text.split():
            yield word.lower(), document

    def reducer(self, word, documents):
        yield word, ",".join(sorted(set(documents)))


if __name__ == "__main__":
    Index.run()
