"""Runs a Streaming command over one task's input."""

import codecs
import os
import shutil
from typing import NamedTuple

from mrfast._native.byteout import ByteWriter
from mrfast._native.lineshuffle import LineCutter
from mrfast._native.sink import Sink, TaskContext
from mrfast.compat.ordering import Cut
from mrfast.compat.phase import Consumer, Forward, Phase, Write, first_piece, line_outlet
from mrfast.compat.pipe import Pipe
from mrfast.compat.properties import Properties
from mrfast.compat.reporter import Reporter
from mrfast.compat.shipped import make_working_folder
from mrfast.compat.streaming.inputs import RECORD_DELIMITER
from mrfast.formats.text import Lines
from mrfast.model.tasks import MapWork
from mrfast.worker.workspace import Surroundings

# Hadoop notices that a command has stopped reading only once its buffers overflow.
BUFFERED_BY_HADOOP = 192 << 10


class Setting(NamedTuple):
    """What all of a job's commands run in."""

    properties: Properties
    environment: dict[str, str]
    staged_files: str


class RecordFormat(NamedTuple):
    """How a mapper is shown each line of its input."""

    offset_joiner: bytes | None = None  # if it is preceded by its offset
    cut: Cut | None = None  # if it is a key and a value
    drops_key: bool = False


class Command(Phase):
    def __init__(self, role: str, words: list[str], setting: Setting, cut: Cut | None) -> None:
        """With no words it is the identity. `cut` is for its output."""
        super().__init__(role)
        self.words = words
        self.setting = setting
        self.cut = cut
        self.record_format = RecordFormat()

    def open(self, task: TaskContext, out: Sink) -> Consumer:
        write = line_outlet(out, self.cut)
        consumer = _Running(self, task, write) if self.words else Forward(write)
        return _RecordReader(self, consumer) if self.role == "mapper" else consumer


def _unix_lines(block: bytes) -> bytes:
    """For Hadoop a lone CR ends a line too."""
    return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block


class _RecordReader(Consumer):
    def __init__(self, phase: Command, mapper: Consumer) -> None:
        self._format = phase.record_format
        self._mapper = mapper
        self._delimiter = os.fsencode(phase.setting.properties.get(RECORD_DELIMITER, ""))
        self._partial = bytearray()

    def write(self, block: bytes) -> None:
        if self._format.offset_joiner is not None:
            block = self._with_offsets(block, self._format.offset_joiner)
        elif self.block_offset == 0:
            block = block.removeprefix(codecs.BOM_UTF8)
        if self._delimiter:
            self._partial += block
            if self._delimiter in self._partial[-len(block) - len(self._delimiter) :]:
                *records, self._partial = self._partial.split(self._delimiter)
                self._send(b"\n".join([*records, b""]))
        elif block := _unix_lines(block):
            self._send(block if block.endswith(b"\n") else block + b"\n")

    def close(self) -> None:
        if self._partial:
            self._send(bytes(self._partial) + b"\n")
        self._mapper.close()

    def _with_offsets(self, block: bytes, joiner: bytes) -> bytes:
        offset = self.block_offset
        keyed: list[bytes] = []
        for line in block.splitlines(keepends=True):
            keyed += b"%d" % offset, joiner, line if offset else line.removeprefix(codecs.BOM_UTF8)
            offset += len(line)
        return b"".join(keyed)

    def _send(self, lines: bytes) -> None:
        cut = self._format.cut
        if not cut:
            self._mapper.write(lines)
        elif self._format.drops_key:
            values = (line.partition(cut.separator)[2] for line in lines.split(b"\n"))
            self._mapper.write(b"\n".join(values))
        else:
            writer = ByteWriter(lambda block: self._mapper.write(bytes(block)))
            LineCutter(cut, writer).write(lines)
            writer.finish()


class _Running(Consumer):
    def __init__(self, phase: Command, task: TaskContext, output: Write) -> None:
        self._phase = phase
        self._task = task
        self._output = output
        self._offered = 0
        # Hadoop discards what a combiner or reducer with no input writes.
        self._pipe = self._start() if phase.role == "mapper" else None

    def write(self, block: bytes) -> None:
        self._pipe = self._pipe or self._start()
        self._offered += len(block)
        self._pipe.write(block)

    def close(self) -> None:
        if not self._pipe:
            return
        status = self._pipe.finish()
        if self._phase.setting.properties.flag("stream.non.zero.exit.is.failure", True):
            self._pipe.check(status)
        if self._pipe.was_cut_short and self._offered > BUFFERED_BY_HADOOP:
            raise self._pipe.failure("stopped reading before the end of its input")

    def _start(self) -> Pipe:
        setting, surroundings = self._phase.setting, self._task.surroundings
        home = os.path.join(surroundings.workspace.folder, self._phase.role)
        make_working_folder(setting.staged_files, home)
        os.mkdir(temporary := home + "-tmp")
        properties = setting.properties.plus(_about_task(setting.properties, surroundings))
        environment = os.environ | properties.environment("[^A-Za-z0-9]") | setting.environment
        environment["TMPDIR"] = temporary
        program, *arguments = self._phase.words
        if os.path.isfile(local := os.path.join(home, program)):
            program = local
            if not os.access(local, os.X_OK) and not os.path.isabs(self._phase.words[0]):
                os.chmod(local, 0o500)
        else:
            program = shutil.which(program) or program
        prefix = properties.get("stream.stderr.reporter.prefix", "reporter:")
        pipe = Pipe(
            [program, *arguments],
            home,
            environment,
            lambda block: self._output(_unix_lines(block)),
            Reporter(self._task.counters, prefix=prefix),
            surroundings,
        )
        pipe.name = " ".join(self._phase.words)
        return pipe


def _about_task(properties: Properties, surroundings: Surroundings) -> dict[str, object]:
    attempt = surroundings.attempt
    is_map = isinstance(attempt.work, MapWork)
    job = properties["mapreduce.job.id"].removeprefix("job_")
    task = f"{job}_{'m' if is_map else 'r'}_{attempt.id.task:06}"
    assert surroundings.side_folder
    os.makedirs(surroundings.side_folder, exist_ok=True)
    about = {
        "mapreduce.task.id": f"task_{task}",
        "mapreduce.task.attempt.id": f"attempt_{task}_{attempt.id.number}",
        "mapreduce.task.partition": attempt.id.task,
        "mapreduce.task.ismap": is_map,
        "mapreduce.task.output.dir": f"file:{surroundings.side_folder}",
    }
    if isinstance(split := first_piece(surroundings), Lines):
        start, stop = max(split.start - 1, 0), split.stop - (split.stop < split.file.size)
        about["mapreduce.map.input.file"] = f"file:{split.file.path}"
        about["mapreduce.map.input.start"] = start
        about["mapreduce.map.input.length"] = stop - start
    return about
