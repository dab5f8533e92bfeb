"""Phrases that the sections share."""

from collections.abc import Iterable

from dtree.analysis.outline import label_of
from dtree.analysis.position import Position
from dtree.drawing.spots import steps_to
from dtree.errors import shorten

_MOST_LISTED = 6


def named(label: str) -> str:
    """In quotation marks, since a label can be any part of speech."""
    return f"“{shorten(label, 44).strip()}”"


def series(words: Iterable[str], joint: str = "and") -> str:
    found = list(words)
    if len(found) > _MOST_LISTED:
        found[_MOST_LISTED - 1 :] = [f"{len(found) - _MOST_LISTED + 1} others"]
    return f" {joint} ".join(filter(None, [", ".join(found[:-1]), *found[-1:]]))


def branches(positions: Iterable[Position], joint: str = "and") -> str:
    return series((named(label_of(position)) for position in positions), joint)


def choice(decision: Position) -> str:
    return branches((child for child in decision.children if not child.clipped), "or")


def route(position: Position, most: int = 4) -> str:
    """The last branches on the way to a position."""
    labels = [shorten(label_of(step), 32) for step in steps_to(position)]
    return " › ".join(labels if len(labels) <= most else ["…", *labels[-most:]])


def quoted_route(position: Position, most: int = 4) -> str:
    return f"“{route(position, most)}”"


def counted(count: int, noun: str, plural: str = "") -> str:
    number = ("no", "one", "two", "three", "four", "five", "six")[count] if count < 7 else f"{count:,}"
    return f"{number} {noun if count == 1 else plural or noun + 's'}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
