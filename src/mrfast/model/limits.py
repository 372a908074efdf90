"""Limits that docs/jobs.md states."""

MAX_RECORD_SIZE = 1 << 30
MAX_KEY_DEPTH = 100
MAX_PARTITIONS = 100_000
