"""mrjob 0.7.4's interface on our engine. docs/mrjob.md says what it covers."""

__version__ = "0.7.4"
