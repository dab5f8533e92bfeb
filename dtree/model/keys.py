"""Checks on the keys of a mapping that a user typed."""

from collections.abc import Collection, Mapping
from typing import Any, TypeVar

from dtree.errors import ModelError, quote, suggest

T = TypeVar("T")


def check_keys(found: object, required: Collection[str], optional: Collection[str] = ()) -> Mapping[str, Any]:
    if not isinstance(found, Mapping):
        raise ModelError(f"expected a mapping of keys to values, but found {quote(found)}")
    for key in found:
        if key not in required and key not in optional:
            raise ModelError(f"unknown key {quote(key)}", suggest(str(key), [*required, *optional]))
    for key in required:
        if key not in found:
            raise ModelError(f"the key {quote(key)} is missing")
    return found


def look_up(name: object, known: Mapping[str, T], what: str) -> T:
    if not isinstance(name, str) or name not in known:
        raise ModelError(f"unknown {what} {quote(name)}", suggest(str(name), known))
    return known[name]
