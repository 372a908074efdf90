"""A job from start to finish: everything that it acquires is released here."""

import os
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from typing import NamedTuple

from mrfast.coordinator.commit import Destination, FolderOutput, copy_parts
from mrfast.coordinator.loop import Coordinator, Watcher
from mrfast.coordinator.scratch import PrivateFolder
from mrfast.executors.base import Executor
from mrfast.executors.inline import InlineExecutor
from mrfast.executors.pool import ProcessPool
from mrfast.formats.source import Intake, Source
from mrfast.model.pickling import Definitions
from mrfast.model.report import Report
from mrfast.model.settings import Settings
from mrfast.model.stage import Stage
from mrfast.model.tasks import JobSpec, PairsInfo


class Outcome(NamedTuple):
    counters: dict[str, int]
    report: Report
    pairs: list[PairsInfo]
    scratch: PrivateFolder  # holds the pairs; closed if none were to be kept
    definitions: Definitions


def execute(
    stages: list[Stage],
    sources: Sequence[Source],
    destination: Destination,
    settings: Settings,
    watching: AbstractContextManager[Watcher | None],
) -> Outcome:
    began = time.monotonic()
    folder = None if destination.folder is None else FolderOutput(destination, settings)
    executor: Executor = ProcessPool(settings.workers) if settings.workers else InlineExecutor()
    # Last to close, so that it guards the folders for as long as they exist.
    with closing(executor), ExitStack() as unless_kept, ExitStack() as always:
        scratch = unless_kept.enter_context(PrivateFolder(settings.scratch, "mrfast-"))
        executor.guard(scratch.path)
        definitions: Definitions = {}
        check_path = folder.check_input if folder else lambda _: None
        for path in destination.spared:
            check_path(path)
        intake = Intake(settings, scratch.new_path, definitions, check_path)
        pieces = [piece for source in sources for piece in source.pieces(intake)]
        parts_folder = scratch.path if destination.stream else None
        if folder:
            parts_folder = always.enter_context(folder.open_staging()).path
            executor.guard(parts_folder)
        always.callback(executor.stop_workers)

        spec = JobSpec(
            scratch=scratch.path,
            memory=settings.memory // max(settings.workers, 1),
            parts_folder=parts_folder,
            durable=folder is not None and destination.durable,
            format=settings.format,
            keep_pairs=destination.keep_pairs,
            compress_runs=settings.compress_runs,
            compression=settings.compression,
        )
        executor.load(spec, stages, definitions, sum(piece.weight for piece in pieces))
        with watching as watcher:
            coordinator = Coordinator(stages, settings, spec, executor, watcher)
            outputs = coordinator.run(pieces)
        executor.stop_workers()

        parts = [output.part for output in outputs if output.part]
        pairs = [output.pairs for output in outputs if output.pairs]
        if folder:
            folder.publish(parts, coordinator.tally.side_folders)
        elif destination.stream:
            copy_parts(parts, destination.stream)
        if destination.keep_pairs:
            scratch.keep_only({os.path.dirname(stored.run.path) for stored in pairs})
            unless_kept.pop_all()
    tally = coordinator.tally
    tally.report.seconds = time.monotonic() - began
    return Outcome(dict(sorted(tally.counters.items())), tally.report, pairs, scratch, definitions)
