"""Runs attempts on a Dask cluster, which supplies membership and transport and nothing else.

The client's `executor` keeps a `link` to an `agent` inside each Dask worker. An agent has a pool of
our own worker processes, and a private scratch folder whose runs its peers `fetch`.
"""
