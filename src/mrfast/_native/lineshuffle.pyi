from mrfast._native.partition import KeyLayout
from mrfast._native.sink import Sink
from mrfast.compat.ordering import Cut, Ordering

class LineLayout(KeyLayout):
    def __init__(self, ordering: Ordering) -> None: ...

class LineCutter:
    def __init__(self, cut: Cut, out: Sink) -> None: ...
    def write(self, block: bytes) -> None: ...
