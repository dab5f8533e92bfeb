"""Which chance nodes bear on which, in a tree whose nodes carry their own probabilities.

Such a tree shows dependence in one way only: nodes of one name have different probabilities under different
outcomes of an earlier node, which is then a parent of that name.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import repeat

from dtree.model.nodes import Chance, Fork
from dtree.model.traversal import children_first


def live_branches(node: Fork) -> Iterator[tuple[int, Fork | None]]:
    """The index and the child of each branch that can be taken."""
    chances = node.probabilities or repeat(1)
    return ((index, child) for index, (p, child) in enumerate(zip(chances, node.children)) if p)


def live_forks(*roots: Fork) -> list[Fork]:
    """The nodes that can be reached, children first."""
    forks = children_first(*roots)
    reached: set[Fork | None] = set(roots)
    for node in reversed(forks):
        if node in reached:
            reached.update(child for _, child in live_branches(node))
    return [node for node in forks if node in reached]


def varying_names(forks: Sequence[Fork]) -> set[str]:
    """The names whose nodes do not all have the same probabilities."""
    first: dict[str, Hashable] = {}
    own = (node for node in forks if node.probabilities and node.name)
    return {node.name for node in own if first.setdefault(node.name, odds := _odds(node)) != odds}


def linked_names(forks: Sequence[Fork], name: str) -> set[str]:
    """The other names whose probabilities may change once `name` is known."""
    parents = _parents(forks)
    _drop_consequences(parents, forks, name)
    neighbours: dict[str, set[str]] = defaultdict(set)
    for child, found in parents.items():
        neighbours[child] |= found
        for parent in found:
            neighbours[parent].add(child)
    linked, waiting = {name}, [name]
    for known in waiting:
        waiting += neighbours[known] - linked
        linked |= neighbours[known]
    return linked - {name}


def _odds(node: Fork) -> Hashable:
    pairs = zip(node.labels, node.probabilities or ())
    return frozenset((label, round(p, 9) if isinstance(p, float) else p) for label, p in pairs if p)


def _parents(forks: Sequence[Fork]) -> dict[str, set[str]]:
    """For each varying name, the chance nodes whose branches tell different stories of it.

    A story is all that a subtree says about one name. Equal stories get the same number.
    """
    varying = varying_names(forks)
    parents: dict[str, set[str]] = {name: set() for name in varying}
    numbers: dict[Hashable, int] = {}
    stories: dict[Fork | None, dict[str, int]] = {None: {}}

    def number(story: Hashable) -> int:
        return numbers.setdefault(story, len(numbers))

    for node in forks if varying else ():
        below = [(node.labels[index], stories[child]) for index, child in live_branches(node)]
        told = stories[node] = {}
        for name in set().union(*(found for _, found in below)):
            versions = {found.get(name, -1) for _, found in below}
            if not isinstance(node, Chance):
                versions.discard(-1)
                told[name] = versions.pop() if len(versions) == 1 else number(frozenset(versions))
            elif len(versions) == 1:
                told[name] = versions.pop()
            else:
                parents[name].add(node.name)
                told[name] = number((node.name, frozenset((at, found.get(name)) for at, found in below)))
        if node.probabilities and node.name in varying:
            told[node.name] = number((_odds(node), told.get(node.name)))
    return {name: found - {name} for name, found in parents.items() if found - {name}}


def _drop_consequences(parents: dict[str, set[str]], forks: Sequence[Fork], keep: str) -> None:
    """A name that is nobody's parent, and is only ever met after its own, holds as written."""
    relevant = set().union(*parents.values())
    always_seen: dict[Fork | None, frozenset[str]] = {}
    early = {keep}
    for node in reversed(forks) if parents else ():
        seen = always_seen.pop(node, frozenset())
        if isinstance(node, Chance):
            if not seen.issuperset(parents.get(node.name, ())):
                early.add(node.name)
            seen |= relevant & {node.name}
        for _, child in live_branches(node):
            always_seen[child] = always_seen.get(child, seen) & seen
    while last := parents.keys() - early - set().union(*parents.values()):
        for name in last:
            del parents[name]
