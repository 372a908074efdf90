"""Lists and splits input files as Hadoop's FileInputFormat does."""

import glob
import os
import re
from collections.abc import Iterator
from itertools import pairwise

from mrfast.compat.properties import Properties
from mrfast.compat.streaming.arguments import INPUT_FORMAT
from mrfast.formats.compression import is_compressed
from mrfast.formats.paths import HIDDEN, InputFile, named_file, remote_files
from mrfast.formats.source import Intake, Source
from mrfast.formats.text import Lines
from mrfast.formats.urls import is_url, strip_file_scheme
from mrfast.model.errors import InputError
from mrfast.model.tasks import OwnTask, Piece

LOCAL_BLOCK_SIZE = 32 << 20
LAST_SPLIT_SLACK = 1.1
MAPS = "mapreduce.job.maps"
RECURSIVE = "mapreduce.input.fileinputformat.input.dir.recursive"
SKIPS_FOLDERS = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs"
RECORD_DELIMITER = "textinputformat.record.delimiter"


class MissingInput(InputError):
    pass


class HadoopInput(Source):
    def __init__(self, patterns: list[str], properties: Properties) -> None:
        self._patterns = patterns
        self._properties = properties

    def pieces(self, intake: Intake) -> list[Piece]:
        files = list(self._list(intake))
        for file in files:
            if file.name.endswith((".snappy", ".lz4")):
                raise InputError(f"cannot read {file.name}: that is Hadoop's own compressed format")
        if self._properties.java_class(INPUT_FORMAT) == "NLineInputFormat":
            splits = [split for file in files for split in self._split_by_lines(file)]
        else:
            total, size = sum(file.size for file in files), intake.settings.split_size
            splits = [
                split
                for file in files
                for split in self._split(file, size or self._split_size(total, file.block_size))
            ]
        splits.sort(key=lambda split: len(byte_range(split)), reverse=True)
        self._properties[MAPS] = str(len(splits))  # for the commands' environment
        return [OwnTask(split) for split in splits]

    def _list(self, intake: Intake) -> Iterator[InputFile]:
        for pattern in map(strip_file_scheme, self._patterns):
            if is_url(pattern):
                yield from (file for url in _choices(pattern) for file in remote_files(url, intake))
                continue
            found = [name for choice in _choices(pattern) for name in glob.glob(choice)]
            found = sorted(set(filter(_is_visible, found)))
            if not found:
                raise MissingInput(f"no input matches {pattern}")
            for name in found:
                paths = self._walk(name) if os.path.isdir(name) else [name]
                yield from (named_file(path, intake) for path in paths)

    def _walk(self, folder: str) -> Iterator[str]:
        for name in filter(_is_visible, sorted(os.listdir(folder))):
            if not os.path.isdir(path := os.path.join(folder, name)):
                yield path
            elif self._properties.flag(RECURSIVE, False):
                yield from self._walk(path)
            elif not self._properties.flag(SKIPS_FOLDERS, False):
                raise MissingInput(f"{path} is a folder; to read it, add -D {RECURSIVE}=true")

    def _split_size(self, total: int, block: int) -> int:
        goal = total // max(self._properties.number(MAPS, 1), 1)
        smallest = self._properties.number("mapreduce.input.fileinputformat.split.minsize", 1)
        block = block or self._properties.number("fs.local.block.size", LOCAL_BLOCK_SIZE)
        return max(min(goal, block), smallest, 1)

    def _split(self, file: InputFile, size: int) -> list[Lines]:
        cuts = [0]
        if not is_compressed(file.name) and RECORD_DELIMITER not in self._properties:
            while (file.size - cuts[-1]) / size > LAST_SPLIT_SLACK:
                cuts.append(cuts[-1] + size)
        # A line that begins just at a cut goes to the split before it.
        bounds = [0, *(cut + 1 for cut in cuts[1:]), file.size]
        return [Lines(file, None, start, stop) for start, stop in pairwise(bounds)]

    def _split_by_lines(self, file: InputFile) -> list[Lines]:
        if is_compressed(file.name):
            raise InputError(f"NLineInputFormat cannot split the compressed file {file.name}")
        count = max(self._properties.number("mapreduce.input.lineinputformat.linespermap", 1), 1)
        bounds, offset = [], 0
        with file.open() as lines:
            for number, line in enumerate(lines):
                if number % count == 0:
                    bounds.append(offset)
                offset += len(line)
        return [Lines(file, None, start, stop) for start, stop in pairwise([*bounds, offset])]


def byte_range(split: Lines) -> range:
    """As Hadoop would describe it."""
    return range(max(split.start - 1, 0), split.stop - (split.stop < split.file.size))


def _is_visible(path: str) -> bool:
    return not os.path.basename(os.path.abspath(path)).startswith(HIDDEN)


def _choices(pattern: str) -> list[str]:
    """Python's globs for one of Hadoop's, which has `{a,b}`, `[^a]` and backslashes too."""
    braces = re.search(r"\{([^{}]*)}", pattern)
    if not braces:
        return [re.sub(r"\\(.)|\[\^", lambda m: glob.escape(m[1]) if m[1] else "[!", pattern)]
    before, after = pattern[: braces.start()], pattern[braces.end() :]
    return [found for word in braces[1].split(",") for found in _choices(before + word + after)]
