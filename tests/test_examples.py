"""The classic jobs in examples/, each against an answer that is worked out another way."""

import json
import random
import statistics
import sys
from collections import Counter
from pathlib import Path

import duckdb
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from support import cli, finished, write

EXAMPLES = Path(__file__).parent.parent / "examples"
WORDS = [first + second for first in "abcdef" for second in "vwxyz"]
GRAPH = nx.relabel_nodes(nx.gnm_random_graph(30, 60, seed=0, directed=True), str)
GRAPH.remove_nodes_from(list(nx.isolates(GRAPH)))


@pytest.fixture
def rng():
    return random.Random(0)


def lines(rows, path="in.txt"):
    return write(path, "".join(f"{row}\n" for row in rows))


def run(name, *arguments):
    printed = cli("run", EXAMPLES / f"{name}.py", *arguments, "--split-size", "500").stdout
    fields = (line.split("\t") for line in printed.splitlines())
    return {key: json.loads(value) for key, value in fields}


def program(name, *arguments):
    return finished(sys.executable, EXAMPLES / f"{name}.py", *arguments).stdout.splitlines()


def test_inverted_index(rng):
    texts = {f"in/{n}.txt": rng.choices(WORDS, k=20) for n in range(5)}
    for path, words in texts.items():
        lines([f"{word.title()}!" for word in words], path)
    index = {word: [path for path in texts if word in texts[path]] for word in WORDS}
    assert run("inverted_index", "in") == {word: paths for word, paths in index.items() if paths}


def test_reverse_links():
    expected = {page: sorted(sources) for page, sources in GRAPH.pred.items() if sources}
    assert run("reverse_links", lines(nx.generate_adjlist(GRAPH))) == expected


def test_node_degrees():
    expected = {
        node: {"in": GRAPH.in_degree[node], "out": GRAPH.out_degree[node]} for node in GRAPH
    }
    assert run("node_degrees", lines(map(" ".join, GRAPH.edges))) == expected


def test_url_frequency(rng):
    urls = [f"/{word}" for count, word in enumerate(WORDS) for _ in range(count)]
    rng.shuffle(urls)
    request = '192.0.2.1 - - [10/Oct/2026:13:55:36 +0000] "GET {}?page=2 HTTP/1.1" 200 2326'
    log = lines([*map(request.format, urls), '192.0.2.1 - - [10/Oct/2026] "-" 408 0'])
    assert list(run("url_frequency", log).items()) == Counter(urls).most_common(10)


def test_term_vectors(rng):
    pages = [(f"{rng.choice('abc')}.example", rng.choices(WORDS, k=5)) for _ in range(30)]
    counts = pd.DataFrame(pages, columns=["host", "word"]).explode("word").value_counts()
    found = run("term_vectors", lines(f"http://{host}/p\t{' '.join(w)}" for host, w in pages))
    flat = {(host, word): count for host in found for word, count in found[host].items()}
    assert flat == counts[counts > 1].to_dict()


def test_join(rng):
    lines(["id,name", *(f'{n},"{word}, Jr"' for n, word in enumerate(WORDS))], "customers.csv")
    lines((json.dumps({"n": n, "customer": rng.randrange(40)}) for n in range(60)), "orders.jsonl")
    program("join", "customers.csv", "orders.jsonl", "out")
    joined = "SELECT name, n, customer FROM 'customers.csv' JOIN 'orders.jsonl' ON id = customer"
    expected = duckdb.sql(f"{joined} ORDER BY customer, n").fetchall()
    assert duckdb.sql("FROM 'out/*.csv'").fetchall() == expected


def test_secondary_sort(rng):
    visits = (f"{rng.choice('abc')},{t},{rng.choice(WORDS)}" for t in rng.sample(range(999), 200))
    path = lines(["user,time,page", *visits], "in.csv")
    expected = duckdb.sql("""SELECT "user", list(page ORDER BY time) FROM 'in.csv' GROUP BY 1""")
    assert run("secondary_sort", path, "--input-format", "csv") == dict(expected.fetchall())


def test_median(rng):
    prices = {city: [rng.uniform(-9, 99) for _ in range(n)] for n, city in enumerate(WORDS, 1)}
    path = lines(["city,price", *(f"{city},{price}" for city in prices for price in prices[city])])
    expected = {city: statistics.median(prices[city]) for city in prices}
    assert run("median", path, "--input-format", "csv") == expected


def test_pagerank():
    assert 0 in dict(GRAPH.out_degree).values()
    printed = program("pagerank", lines(map(" ".join, GRAPH.edges)))
    ranks = {page: float(rank) for page, rank in map(str.split, printed)}
    # The ranks are this matrix's leading eigenvector. networkx.pagerank would need scipy.
    limit = np.linalg.matrix_power(nx.google_matrix(GRAPH), 200)[0]
    assert ranks == pytest.approx(dict(zip(GRAPH, limit, strict=True)), rel=1e-3)


def test_naive_bayes(rng):
    labels = np.array(rng.choices(["ham", "spam", "work"], [3, 2, 1], k=40))
    texts = [rng.choices(WORDS, k=8) for _ in range(80)]
    counts = np.array([[text.count(word) for word in WORDS] for text in texts])
    names, documents = np.unique(labels, return_counts=True)
    smoothed = np.array([counts[:40][labels == name].sum(0) + 1 for name in names])
    scores = counts[40:] @ np.log(smoothed.T / smoothed.sum(1)) + np.log(documents)
    path = lines(f"{label}\t{' '.join(text)}" for label, text in zip(labels, texts, strict=False))
    found = program("naive_bayes", path, *(" ".join([*text, "unseen"]) for text in texts[40:]))
    assert found == list(names[scores.argmax(1)])
