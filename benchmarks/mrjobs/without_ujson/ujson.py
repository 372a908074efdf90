"""Hides ujson, which mrjob uses whenever it can, to time what `pip install mrjob` gives."""

raise ImportError("ujson is hidden")
