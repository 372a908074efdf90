"""One Python process that keeps everything in memory."""

import csv
import json
from collections import Counter, defaultdict
from itertools import chain

from benchmarks.peers import AVERAGED, main, write_pairs


def words(source: str, output: str) -> None:
    with open(source, encoding="utf-8") as lines:
        write_pairs(Counter(chain.from_iterable(map(str.split, lines))).items(), output)


def means(source: str, output: str) -> None:
    totals = [0.0] * len(AVERAGED)
    rows = 0
    with open(source, encoding="utf-8") as lines:
        next(lines)
        for line in lines:
            fields = line.split()
            for i in range(len(totals)):
                totals[i] += float(fields[i])
            rows += 1
    write_pairs(zip(AVERAGED, (total / rows for total in totals), strict=True), output)


def index(source: str, output: str) -> None:
    documents = defaultdict(list)
    with open(source, encoding="utf-8") as lines:
        for line in lines:
            document, text = line.split("\t")
            for word in set(text.lower().split()):
                documents[word].append(document)
    write_pairs(((word, ",".join(sorted(ids))) for word, ids in documents.items()), output)


def revenue(source: str, output: str) -> None:
    totals: defaultdict[str, float] = defaultdict(float)
    with open(source, encoding="utf-8", newline="") as lines:
        for row in csv.DictReader(lines) if source.endswith(".csv") else map(json.loads, lines):
            if row["status"] != "returned":
                totals[row["store"]] += int(row["units"]) * float(row["price"])
    write_pairs(totals.items(), output)


if __name__ == "__main__":
    main(words, means, index, revenue)
