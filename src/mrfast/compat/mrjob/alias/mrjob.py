"""What `import mrjob` finds under `mrfast mrjob`, in the script, its workers and its children."""

from mrfast.compat.mrjob import __version__ as __version__
from mrfast.compat.mrjob.names import answer_to

__path__: list[str] = []

answer_to(__name__)
