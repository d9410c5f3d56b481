"""A program's keys, checked for their types, and its JSON form."""

from __future__ import annotations

import copy
import json
import operator
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..simd import FLOAT32, FLOAT64
from .syntax import MAX_NESTING, NAME, Equation, suggestion

VERSION = 1
MAX_INDEX = 1 << 24
MAX_CHARACTERS = 1 << 18
MAX_FILE_BYTES = 1 << 24
OPEN_DTYPE = "auto"
_TOO_DEEP = f"the JSON is nested too deeply: the limit is {MAX_NESTING} levels"

SECTIONS = ("inputs", "weights", "init", "let", "update", "readout")
_REQUIRED = ("index", "inputs", "update", "readout")
_WIRING = ("op", "in", "out", "state")
_KEYS = ("index", *SECTIONS, "version", "dtype", *_WIRING)


class Description(NamedTuple):
    """All that decides a program's code, as a value that can be a key."""

    sizes: tuple[tuple[str, int], ...]
    equations: tuple[Equation, ...]

    def section(self, name: str) -> list[Equation]:
        return [equation for equation in self.equations if equation.section == name]


def _brief(value: object) -> str:
    return repr(value)[:60] if isinstance(value, str | float | bool) else type(value).__name__


def _is_comment(key: object) -> bool:
    return isinstance(key, str) and key.startswith("_")


def _size(name: object, size: Any) -> int:
    if not (isinstance(name, str) and re.fullmatch(NAME, name)):
        raise ValueError(f"index: {_brief(name)} is not a name")
    if isinstance(size, bool) or not isinstance(size, int | np.integer):
        raise ValueError(f"index: the size of {name!r} must be an integer, not {_brief(size)}")
    if not 1 <= size <= MAX_INDEX:
        raise ValueError(f"index: the size of {name!r} must be from 1 to the limit of 2^24")
    return operator.index(size)


def _texts(section: str, value: Any) -> list[str]:
    if section == "weights" and isinstance(value, Mapping):
        value = [key for key in value if not _is_comment(key) or "[" in key]
    if isinstance(value, str):
        value = [value]
    if not isinstance(value, list | tuple) or not all(isinstance(text, str) for text in value):
        raise ValueError(f"{section}: expected a list of strings")
    if not value and section in _REQUIRED:
        raise ValueError(f"{section}: there must be at least one")
    return list(value)


def describe(node: Mapping[str, Any]) -> Description:
    for key in node:
        if key not in _KEYS and not _is_comment(key):
            raise ValueError(f"unknown key {_brief(key)}{suggestion(str(key), _KEYS)}")
    node = {key: value for key, value in node.items() if value is not None}
    for key in _REQUIRED:
        if key not in node:
            raise ValueError(f"the key {key!r} is missing")
    if type(version := node.get("version", VERSION)) is not int or version != VERSION:
        raise ValueError(f"version: this vecmath reads only version {VERSION}")
    if node.get("op", "recurrence") != "recurrence":
        raise ValueError(f"op: expected 'recurrence', found {_brief(node['op'])}")
    if not isinstance(node["index"], Mapping):
        raise ValueError("index: expected a mapping from names to sizes")
    sizes = tuple(
        (name, _size(name, size))
        for name, size in node["index"].items()
        if not _is_comment(name) or isinstance(size, int)
    )
    equations = tuple(
        Equation(section, number, text)
        for section in SECTIONS
        for number, text in enumerate(_texts(section, node.get(section, [])), start=1)
    )
    if sum(len(equation.text) for equation in equations) > MAX_CHARACTERS:
        raise ValueError(f"the equations are longer than the limit of {MAX_CHARACTERS} characters")
    return Description(sizes, equations)


def fixed_dtype(dtype: Any) -> np.dtype | None:
    """The working type that a `dtype` key asks for, if it does."""
    if isinstance(dtype, str) and dtype == OPEN_DTYPE:
        return None
    for known in (FLOAT32, FLOAT64):
        if isinstance(dtype, str | type | np.dtype) and dtype in (known.name, known.type, known):
            return known
    raise ValueError(f"dtype: expected float32 or float64, found {_brief(dtype)}")


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members and not _is_comment(key):
            raise ValueError(f"duplicate key {_brief(key)}")
        members[key] = value
    return members


def _shallow(node: Mapping[str, Any]) -> dict[str, Any]:
    """Comments and wiring may hold anything, and must survive being copied and pickled."""
    level: list[Any] = [node]
    for _ in range(MAX_NESTING):
        members = (
            x for each in level for x in (each.values() if isinstance(each, Mapping) else each)
        )
        level = [*{id(x): x for x in members if isinstance(x, Mapping | list | tuple)}.values()]
    if level:
        raise ValueError(_TOO_DEEP)
    return dict(node)


def read_node(source: str | os.PathLike[str] | Mapping[str, Any]) -> dict[str, Any]:
    """A private copy of a JSON object, or of the one in a file."""
    if isinstance(source, Mapping):
        return copy.deepcopy(_shallow(source))
    with Path(source).open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise ValueError(f"{source} is larger than the limit of 16 MiB")
    try:
        node = json.loads(data, object_pairs_hook=_without_duplicates, strict=False)
    except ValueError as error:
        raise ValueError(f"{source} is not valid JSON: {error}") from None
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    if not isinstance(node, dict):
        raise ValueError(f"{source} must hold a JSON object, not {type(node).__name__}")
    return _shallow(node)
