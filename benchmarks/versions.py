"""Find a contender's version. Each function returns None if it is not installed."""

import re
import subprocess
from importlib import metadata
from pathlib import Path


def of_package(name: str) -> str | None:
    try:
        return f"{name} {metadata.version(name)}"
    except metadata.PackageNotFoundError:
        return None


def of_gnu_tool(name: str) -> str | None:
    try:
        banner = subprocess.check_output([name, "--version"], stderr=subprocess.STDOUT, text=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    found = re.match(r"\w+ \((?:GNU )?(coreutils|grep)\) (\S+)", banner)
    return f"GNU {found[1]} {found[2]}" if found else None


def of_hadoop(jars: Path) -> str | None:
    jar = next(jars.glob("hadoop-mapreduce-examples-*.jar"), None)
    return f"hadoop {jar.stem.rpartition('-')[2]}" if jar else None
