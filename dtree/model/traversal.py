"""Walks over a tree whose subtrees may be shared. None recurses, and none visits a node twice."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from dtree.model.nodes import Fork


class Branching(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def labels(self) -> Sequence[str]: ...
    @property
    def children(self) -> Sequence[Any]: ...


B = TypeVar("B", bound=Branching)


def children_first(*roots: Fork) -> list[Fork]:
    """Each distinct node once, after all that follows it."""
    done: dict[Any, None] = {}
    waiting = list(roots)
    while waiting:
        node = waiting[-1]
        for child in node.children:
            if child is None or child in done:
                continue
            if child.last:
                done[child] = None
            else:
                waiting.append(child)
        if waiting[-1] is node:
            done[waiting.pop()] = None
    return list(done)


def place_of(target: B, root: B) -> list[str]:
    """A shortest way to a node, for a message: node names and branch labels in turn."""
    came_from: dict[B, tuple[B, str] | None] = {root: None}
    queue = [root]
    for node in queue:
        if node is target:
            break
        for label, child in zip(node.labels, node.children):
            if child is not None and child not in came_from:
                came_from[child] = node, label
                queue.append(child)
    place = [target.name]
    while link := came_from.get(target):
        target, label = link
        place += label, target.name
    return place[::-1]


@contextmanager
def bulk_allocation() -> Iterator[None]:
    """Pause the cycle collector. Trees have no cycles, yet scanning them doubles the time to make one."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
