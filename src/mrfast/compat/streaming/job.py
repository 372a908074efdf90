"""From Hadoop Streaming's arguments to a step of the engine."""

import os
import re
import time
from typing import Any

from mrfast.api.submit import Destination, submit
from mrfast.apps.keyfields import KeyField
from mrfast.compat.ordering import KNOWN_CLASSES, REDUCES, Cut, count_reducers, read_ordering
from mrfast.compat.phase import Phase, to_step
from mrfast.compat.properties import BadProperty, Properties, simple_name
from mrfast.compat.shipped import Shipped, stage_files, strip_scheme
from mrfast.compat.streaming.arguments import INPUT_FORMAT, OUTPUT_FORMAT, Arguments, split_command
from mrfast.compat.streaming.commands import Command, RecordFormat, Setting
from mrfast.compat.streaming.inputs import HadoopInput
from mrfast.coordinator.execute import Outcome
from mrfast.coordinator.scratch import PrivateFolder
from mrfast.model.errors import UsageError
from mrfast.model.settings import read_settings
from mrfast.model.step import Step

CODEC = "mapreduce.output.fileoutputformat.compress.codec"
_CODECS = {
    "": "deflate",
    "DefaultCodec": "deflate",
    "DeflateCodec": "deflate",
    "GzipCodec": "gzip",
    "BZip2Codec": "bzip2",
    "ZStandardCodec": "zstd",
}
_TEXT = ("", "text", "keyonlytext")
_SUPPORTED = KNOWN_CLASSES | {
    INPUT_FORMAT: ("", "TextInputFormat", "KeyValueTextInputFormat", "NLineInputFormat"),
    OUTPUT_FORMAT: ("", "TextOutputFormat"),
    "stream.recordreader.class": ("",),
    **{f"stream.{side}.{end}": _TEXT for side in ("map", "reduce") for end in ("input", "output")},
}
_JAVA_CLASS = re.compile(r"([a-z]\w*\.){2,}[A-Z][\w$]*")


def run_streaming(arguments: Arguments, given: dict[str, Any]) -> Outcome:
    if not arguments.inputs or "output" not in arguments.flags:
        raise UsageError("-input and -output are required; see -help")
    for name, choices in _SUPPORTED.items():
        _check_supported(arguments.properties, name, choices)
    output = strip_scheme(arguments.flags["output"])
    properties = _defaults(arguments, output).plus(arguments.properties)
    settings = _settings(properties) | {k: v for k, v in given.items() if v is not None}
    destination = Destination(
        output, lists_parts=False, keeps_empty_parts="lazyOutput" not in arguments.flags
    )
    with PrivateFolder(read_settings(settings).scratch, "mrfast-") as home:
        setting = Setting(properties, arguments.environment, os.path.join(home.path, "files"))
        step = _Planner(arguments, setting).step()
        stage_files(arguments.shipped, setting.staged_files)
        return submit([step], HadoopInput(arguments.inputs, properties), destination, settings)


def _check_supported(properties: Properties, name: str, choices: tuple[str, ...]) -> None:
    if properties.java_class(name) not in choices:
        raise UsageError(
            f"{properties[name]} ({name}) is not supported, since mrfast runs no Java. "
            f"It has {', '.join(filter(None, choices)) or 'none of these'}"
        )


def _defaults(arguments: Arguments, output: str) -> Properties:
    return Properties().plus(
        {
            REDUCES: 1,
            "mapreduce.job.id": f"job_local{int(time.time())}{os.getpid()}_0001",
            "mapreduce.job.name": "streamjob",
            "mapreduce.input.fileinputformat.inputdir": ",".join(arguments.inputs),
            "mapreduce.output.fileoutputformat.outputdir": f"file:{os.path.abspath(output)}",
        }
    )


def _settings(properties: Properties) -> dict[str, Any]:
    sides = ("map", "reduce")
    attempts = [properties.number(f"mapreduce.{side}.maxattempts", 0) for side in sides]
    settings: dict[str, Any] = {"format": "raw", "attempts": max(attempts) or None}
    if properties.flag("mapreduce.output.fileoutputformat.compress", False):
        _check_supported(properties, CODEC, tuple(_CODECS))
        settings["compression"] = _CODECS[properties.java_class(CODEC)]
    return settings


class _Planner:
    def __init__(self, arguments: Arguments, setting: Setting) -> None:
        self._arguments = arguments
        self._setting = setting
        self._properties = setting.properties
        self._final_joiner = self._properties.separator(
            "mapreduce.output.textoutputformat.separator"
        )

    def step(self) -> Step:
        if not count_reducers(self._properties):
            return to_step(self._mapper(self._final_joiner), None, None)
        joiner = self._properties.separator("stream.reduce.input.field.separator")
        reducer, reducers_joiner = self._reducer(joiner)
        reducer.ordering = read_ordering(self._properties)
        combiner = None
        if isinstance(reducer, Command) and (words := self._command("combiner")):
            cut = self._cut("reduce", reducers_joiner)
            combiner = Command("combiner", words, self._setting, cut)
            combiner.ordering = reducer.ordering._replace(partitions=None)
        mapper = self._mapper(joiner if combiner else reducers_joiner)
        if not mapper.words and mapper.record_format.offset_joiner is not None:
            if combiner or not isinstance(reducer, Command) or reducer.words:
                raise UsageError("with no -mapper the keys are byte offsets; use -mapper cat")
            reducer.ordering = reducer.ordering._replace(compared=(KeyField(numeric=True),))
        return to_step(mapper, combiner, reducer)

    def _reducer(self, joiner: bytes) -> tuple[Phase, bytes]:
        """Also what it wants between a key and its value."""
        if self._arguments.flags.get("reducer", "").lower() == "aggregate":
            from mrfast.compat.streaming.aggregate import Aggregate

            return Aggregate(self._final_joiner), b""
        if words := self._command("reducer"):
            cut = self._cut("reduce", self._final_joiner)
            return Command("reducer", words, self._setting, cut), joiner
        return Command("reducer", [], self._setting, None), self._final_joiner

    def _mapper(self, joiner: bytes) -> Command:
        properties, words = self._properties, self._command("mapper")
        input_format = properties.java_class(INPUT_FORMAT) or "TextInputFormat"
        separator = properties.separator("stream.map.input.field.separator")
        ignores_key = input_format == "TextInputFormat"
        ignores_key = bool(words) and properties.flag("stream.map.input.ignoreKey", ignores_key)
        if input_format == "KeyValueTextInputFormat":
            name = "mapreduce.input.keyvaluelinerecordreader.key.value.separator"
            cut = Cut(properties.separator(name)[:1] or b"\t", 1, separator if words else joiner)
            record_format = RecordFormat(None, cut, ignores_key) if words else RecordFormat()
        else:
            cut = Cut(b"\t", 1, joiner)
            record_format = RecordFormat(None if ignores_key else separator if words else b"\t")
        mapper = Command("mapper", words, self._setting, self._cut("map", joiner) if words else cut)
        mapper.record_format = record_format
        return mapper

    def _cut(self, side: str, joiner: bytes) -> Cut:
        if self._properties.get(f"stream.{side}.output") == "keyonlytext":
            return Cut(b"\t", 0, b"")
        name = f"stream.{side}.output.field.separator"
        if not (separator := self._properties.separator(name)):
            raise BadProperty(f"{name} cannot be empty")
        fields = self._properties.number(f"stream.num.{side}.output.key.fields", 1)
        return Cut(separator, max(fields, 1), joiner)

    def _command(self, role: str) -> list[str]:
        """No words for the identity."""
        text = self._arguments.flags.get(role, "")
        if simple_name(text) in ("", "IdentityMapper", "IdentityReducer"):
            return []
        if _JAVA_CLASS.fullmatch(text):
            raise UsageError(f"-{role} {text} is a Java class, and mrfast runs only commands")
        if not (words := split_command(text)):
            raise UsageError(f"-{role} has no command")
        if Shipped.parse(words[0]) in self._arguments.shipped:
            words[0] = os.path.basename(words[0])
        return words
