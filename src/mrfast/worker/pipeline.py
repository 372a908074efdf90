"""A stage's functions, joined so that each feeds the next."""

import time
from collections.abc import Callable

from mrfast._native.collector import Collector
from mrfast._native.drivers import Driver, Mapper, Reducer
from mrfast._native.partition import KeyLayout
from mrfast._native.pulse import show_life
from mrfast._native.sink import Sink, TaskContext
from mrfast.model.errors import UserFault
from mrfast.model.shapes import Call
from mrfast.model.stage import Stage
from mrfast.model.step import MapSide, ReduceSide
from mrfast.model.tasks import Flow, MapWork, ReduceWork
from mrfast.worker.shuffle import key_layout, own_layout, reduce_runs
from mrfast.worker.workspace import Workspace


class Pipeline:
    def __init__(
        self,
        stage: Stage,
        out: Sink,
        workspace: Workspace,
        context: TaskContext,
        report: Callable[[float], None],
    ) -> None:
        self._stage = stage
        self._workspace = workspace
        self._context = context
        self._report = report
        self._compiler = context.surroundings.compiler
        self.flows: list[Flow] = []
        self.seconds = 0.0
        self.spent: list[tuple[str, int, int]] = []
        # Built from the end, since each needs to know where its pairs go.
        self._maps: list[tuple[MapSide, Mapper, Sink]] = []
        for side in reversed(stage.maps):
            mapper = self._new_mapper(side, out)
            self._maps.insert(0, (side, mapper, out))
            out = mapper.inlet() if stage.reduce or len(self._maps) < len(stage.maps) else out
        self._entrance = out

    def run(self, work: MapWork | ReduceWork) -> None:
        if isinstance(work, MapWork):
            self._maps[0][1].skipper = self._context.surroundings.skipper
        for side, mapper, _ in reversed(self._maps):
            mapper.begin()
            self._run_hook(side.init, mapper.out)
            self._compile(side, mapper)
        if isinstance(work, MapWork):
            self._read(work, self._maps[0][1])
        else:
            assert self._stage.reduce
            self._reduce(work, self._stage.reduce)
        for side, mapper, out in self._maps:
            self._compiler.detach(mapper)
            self._run_hook(side.final, mapper.out)
            self._end(mapper)
            if side.combiner:
                self._combine(side, mapper.out, out)

    def _new_mapper(self, side: MapSide, out: Sink) -> Mapper:
        if side.combiner:
            layout = own_layout(side.combiner) or KeyLayout()
            out = Collector(layout, self._workspace.memory.collector, self._workspace.new_run)
        driver: type[Mapper] = side.mapper.driver or Mapper
        return driver(side.mapper, out, self._context)

    def _compile(self, side: MapSide, mapper: Mapper) -> None:
        self._compiler.attach(mapper, self._stage.neighbours(side))
        reducer, shuffle = side.combiner, self._stage.shuffle
        if not reducer and side is self._stage.maps[-1] and shuffle:
            reducer = None if shuffle.init or shuffle.sort_values else shuffle.reducer
        if reducer and not (side.init or side.final or self._stage.source_mappers):
            self._compiler.fold_early(mapper, mapper.out, reducer)

    def _read(self, work: MapWork, mapper: Mapper) -> None:
        total, done = work.weight or 1, 0

        def advance(weight: int) -> None:
            nonlocal done
            done += weight
            show_life()
            self._report(min(done / total, 1.0))

        began = time.monotonic()
        for piece in work.pieces:
            try:
                piece.feed(mapper, advance)
            except UserFault as fault:
                fault.place = fault.place or self._context.locate(mapper.pairs)
                raise
        self.seconds = time.monotonic() - began
        if mapper.skipper:
            mapper.skipper.check()

    def _reduce(self, work: ReduceWork, side: ReduceSide) -> None:
        reducer = (side.reducer.driver or Reducer)(side.reducer, self._entrance, self._context)
        reducer.begin()
        self._run_hook(side.init, reducer.out)
        self._compiler.attach(reducer, self._stage.neighbours(side))
        self.spent = reduce_runs(work, key_layout(side), reducer, self._workspace, self._report)
        self._compiler.detach(reducer)
        self._run_hook(side.final, reducer.out)
        self._end(reducer)

    def _combine(self, side: MapSide, collected: Sink, out: Sink) -> None:
        combiner = side.combiner
        assert combiner and isinstance(collected, Collector)
        work = ReduceWork(tuple(collected.finish()[0]), b"", None)
        reducer = (combiner.driver or Reducer)(combiner, out, self._context)
        reducer.begin()
        self._compiler.attach(reducer, self._stage.neighbours(side))
        reduce_runs(work, collected.layout, reducer, self._workspace, lambda _: self._report(1.0))
        self._compiler.detach(reducer)
        self._end(reducer)

    def _run_hook(self, hook: Call | None, out: Sink) -> None:
        if hook:
            Driver(hook, out, self._context).run_hook()

    def _end(self, driver: Driver) -> None:
        driver.end()
        self.flows.append(
            Flow(f"{driver.call.title}, as {driver.call.spelled},", driver.pairs, driver.out.pairs)
        )
