"""Hadoop Streaming's command line, as properties."""

import os
import re
from dataclasses import dataclass, field

from mrfast.compat.ordering import PARTITIONER, REDUCES
from mrfast.compat.properties import Properties, spellings
from mrfast.compat.shipped import Shipped
from mrfast.model.errors import UsageError

INPUT_FORMAT = "mapred.input.format.class"
OUTPUT_FORMAT = "mapred.output.format.class"

_AS_PROPERTY = {
    "numReduceTasks": REDUCES,
    "partitioner": PARTITIONER,
    "inputformat": INPUT_FORMAT,
    "outputformat": OUTPUT_FORMAT,
    "inputreader": "stream.recordreader.class",
}
_SINGLE = ("output", "mapper", "combiner", "reducer", "io")
_SHIPPING = ("file", "files", "archives", "cacheFile", "cacheArchive")
_IGNORED = ("libjars", "fs", "dfs", "jt", "mapdebug", "reducedebug", "additionalconfspec")
_SWITCHES = ("lazyOutput", "verbose", "background", "help", "info")
_OTHERS = ("D", "jobconf", "conf", "input", "cmdenv")
_TAKES_MANY = ("input", "file")
_FLAGS = {*_AS_PROPERTY, *_SINGLE, *_SHIPPING, *_IGNORED, *_SWITCHES, *_OTHERS}


@dataclass
class Arguments:
    inputs: list[str] = field(default_factory=list)
    flags: dict[str, str] = field(default_factory=dict)  # the first of each, and the switches
    properties: Properties = field(default_factory=Properties)
    configured: Properties = field(default_factory=Properties)  # by -conf, which -D overrides
    environment: dict[str, str] = field(default_factory=dict)
    shipped: list[Shipped] = field(default_factory=list)
    others: list[str] = field(default_factory=list)  # mrfast's own settings

    def take(self, flag: str, value: str) -> None:
        if flag == "input":
            self.inputs += re.split(r",(?![^{]*})", value)
        elif flag in ("D", "jobconf"):
            name, equals, setting = value.partition("=")
            # An empty value does not survive the way to Hadoop's tasks.
            self.properties = self.properties.plus({name: setting or None} if equals else {})
        elif flag == "conf":
            self.configured = self.configured.plus(_read_configuration(value))
        elif flag == "cmdenv":
            self.environment.update(re.findall(r"([^ =]+)=([^ ]*)", value))
        elif flag in _SHIPPING:
            for path in value.split(","):
                self.shipped.append(Shipped.parse(path, "archive" if "rchive" in flag else "file"))
        else:
            self.flags.setdefault(flag, value)


def parse_arguments(argv: list[str]) -> Arguments:
    arguments = Arguments()
    words = list(reversed(argv))
    while words:
        word = words.pop()
        flag = word.lstrip("-") if word.startswith("-") else ""
        if flag in _SWITCHES:
            arguments.flags[flag] = ""
        elif flag in _FLAGS:
            if not words:
                raise UsageError(f"{word} needs a value")
            arguments.take(flag, words.pop())
            while flag in _TAKES_MANY and words and not words[-1].startswith("-"):
                arguments.take(flag, words.pop())
        elif word.startswith("-D"):
            arguments.take("D", word[2:])
        else:
            arguments.others.append(word)
    flags = arguments.flags
    given = {name: flags[flag] for flag, name in _AS_PROPERTY.items() if flag in flags}
    if "io" in flags:
        sides = ("map.input", "map.output", "reduce.input", "reduce.output")
        given |= {f"stream.{side}": flags["io"].lower() for side in sides}
    if flags.get("reducer") == "NONE":
        given[REDUCES] = "0"
    arguments.properties = arguments.configured.plus(arguments.properties, given)
    return arguments


def split_command(command: str) -> list[str]:
    """No shell: spaces separate, and quotes group text and also end a word."""
    return list(
        filter(None, map("".join, re.findall(r"""'([^']*)'?|"([^"]*)"?|([^ '"]+)""", command)))
    )


def expanded(properties: Properties) -> Properties:
    """With each ${name} or ${env.NAME} replaced, if it is set."""

    def value_of(reference: re.Match[str]) -> str:
        known = os.environ if reference[1] else properties
        return next((known[n] for n in spellings(reference[2]) if n in known), reference[0])

    for name in properties:
        for _ in range(20):
            properties[name] = re.sub(r"\$\{(env\.)?([^}$ ]+)}", value_of, properties[name])[:65536]
    return properties


def _read_configuration(path: str) -> dict[str, str]:
    from xml.etree import ElementTree

    try:
        entries = ElementTree.parse(path).iter("property")
    except (OSError, ElementTree.ParseError) as error:
        raise UsageError(f"cannot read -conf {path}: {error}") from None
    return {entry.findtext("name", "").strip(): entry.findtext("value", "") for entry in entries}
