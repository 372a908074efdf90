"""mrjob's interface, for scripts that run with plain `python`: see docs/mrjob.md."""

from mrfast.compat.mrjob.job import MRJob
from mrfast.compat.mrjob.names import answer_to
from mrfast.compat.mrjob.step import MRStep

__all__ = ["MRJob", "MRStep"]
__path__: list[str] = []

answer_to(__name__)
