"""Whole-process benchmarks of mrfast and its peers; see docs/benchmarks.md."""
