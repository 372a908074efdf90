"""Steps regrouped into stages: the work that one task does between two shuffles."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from mrfast.model.shapes import Call
from mrfast.model.step import MapSide, ReduceSide, Step

Side = TypeVar("Side", MapSide, ReduceSide)


class Stage(NamedTuple):
    name: str
    reduce: ReduceSide | None  # None in the first stage, which reads the input
    maps: tuple[MapSide, ...]
    shuffle: ReduceSide | None  # whom the pairs are for; None in the last stage
    source_mappers: tuple[Call, ...] = ()  # each stands in for the first mapper on its own input

    def for_route(self, route: int) -> "Stage":
        if not route:
            return self
        first = self.maps[0]._replace(mapper=self.source_mappers[route - 1])
        return self._replace(maps=(first, *self.maps[1:]))

    def calls(self) -> Iterator[Call]:
        for side in (self.reduce or (), *self.maps):
            yield from (field for field in side if isinstance(field, Call))
        yield from self.source_mappers

    def neighbours(self, side: MapSide | ReduceSide) -> list[Call]:
        """The functions that may run while one side's own are between records."""
        others = [other for other in (self.reduce, *self.maps) if other and other is not side]
        calls = [field for other in others for field in other if isinstance(field, Call)]
        if self.shuffle and self.shuffle.partitioner:
            calls.append(self.shuffle.partitioner)
        if self.shuffle and callable(self.shuffle.sort_values):
            calls.append(Call(self.shuffle.sort_values, "sort_values", 1, returns_value=True))
        return calls

    @property
    def runs_users_code(self) -> bool:
        sorts_by_function = bool(self.reduce and callable(self.reduce.sort_values))
        return sorts_by_function or any(call.is_users for call in self.calls())

    @property
    def has_hooks(self) -> bool:
        hooked = any(side and (side.init or side.final) for side in (self.reduce, *self.maps))
        return hooked or any(call.keeps_state for call in self.calls())

    @property
    def sees_boundaries(self) -> bool:
        """Whether the output can depend on where one task ends and the next begins."""
        return self.has_hooks or any(side.combiner for side in self.maps)


def to_stages(steps: Sequence[Step]) -> list[Stage]:
    stages = []
    name = "map"
    reduce: ReduceSide | None = None
    maps: list[MapSide] = []
    for number, step in enumerate(steps, 1):
        label = f" of step {number}" if len(steps) > 1 else ""
        maps.append(_labelled(step.map_side, label))
        if step.reduce_side:
            shuffle = _labelled(step.reduce_side, label)
            stages.append(Stage(name, reduce, tuple(maps), shuffle))
            name, reduce, maps = f"reduce {number}" if label else "reduce", shuffle, []
    return [*stages, Stage(name, reduce, tuple(maps), None)]


def _labelled(side: Side, label: str) -> Side:
    return type(side)._make(
        field._replace(step=label) if isinstance(field, Call) else field for field in side
    )
