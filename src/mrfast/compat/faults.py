"""Hadoop's properties about failures, as the engine's settings."""

from typing import Any

from mrfast.compat.properties import Properties

_SIDES = ("map", "reduce")
_TIMEOUT = "mapreduce.task.timeout"


def fault_settings(properties: Properties) -> dict[str, Any]:
    """The engine has one of each for both sides."""
    attempts = [properties.number(f"mapreduce.{side}.maxattempts", 0) for side in _SIDES]
    return {
        "attempts": max(attempts) or None,
        "backups": all(properties.flag(f"mapreduce.{side}.speculative", True) for side in _SIDES),
        "task_timeout": properties.number(_TIMEOUT, 0) / 1000 if _TIMEOUT in properties else None,
    }
