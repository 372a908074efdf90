"""A cluster that a module's tests share, and one that a test may damage."""

import contextlib
import gc
import os
import tempfile

import psutil
import pytest
from cluster.harness import Cluster
from support import descendants, wait_until

_shared = []


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Host a has one core. Host b has two, and a nanny, which makes its worker daemonic."""
    with contextlib.closing(Cluster(tmp_path_factory.mktemp("cluster"))) as cluster:
        cluster.add("a")
        cluster.add("b", threads=2, options=["--nanny"])
        _shared.append(cluster)
        yield cluster
        _shared.clear()


@pytest.fixture
def own_cluster(tmp_path_factory, scratch):
    """It has no workers yet."""
    with contextlib.closing(Cluster(tmp_path_factory.mktemp("cluster"))) as cluster:
        yield cluster
        wait_until(lambda: not cluster.scratch(), 5)


@pytest.fixture(autouse=True)
def scratch(tmp_path, tmp_path_factory, monkeypatch):
    """As for other tests, but the shared cluster stays, and its hosts are checked too."""
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.chdir(tmp_path)
    before = set(descendants())

    yield folder

    try:
        wait_until(lambda: set(descendants()) <= before, 5)
    finally:
        for process in set(descendants()) - before:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
    assert not any(cluster.scratch() for cluster in _shared), "a host has scratch left"
    if os.listdir(folder):
        gc.collect()
    assert not os.listdir(folder), "the test left scratch behind"
