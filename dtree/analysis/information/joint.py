"""Carries what one part of a tree says about linked uncertainties to another part.

Each path states the probability of an event: the outcomes met so far. These are linear equations A q = m in
the joint distribution q. The tree settles the probability of another event exactly when that event is a
combination of the rows of A. Least squares absorbs the rounding in pasted figures.
"""

from collections.abc import Sequence
from math import prod

import numpy
from numpy.typing import NDArray

from dtree.analysis.information.links import live_branches
from dtree.analysis.information.pasted import NOISE, Beliefs, chances_of
from dtree.errors import LimitError
from dtree.model.nodes import Chance, Fork

MAX_WORLDS = 1024
MAX_EVENTS = 8192
_TRUST = 1e4
"""The weight of the events that mention the learned name, so that pasted posteriors hold as written."""

Event = frozenset[tuple[str, str]]


class Joint:
    """The joint distribution of the learned name and those linked to it, as far as the tree settles it."""

    def __init__(self, beliefs: Beliefs, coarseness: float) -> None:
        name = self._name = beliefs.name
        self._names, self._leeway = {name, *beliefs.linked}, beliefs.leeway
        stated = self._stated(beliefs.forks)
        pairs = sorted({pair for event, _ in stated for pair in event})
        self._outcomes = {n: [label for owner, label in pairs if owner == n] for n in dict(pairs)}
        shape = [*map(len, self._outcomes.values())]
        _require(prod(shape) <= MAX_WORLDS, f"{MAX_WORLDS:,} joint outcomes")
        self._worlds = dict(zip(self._outcomes, numpy.indices(shape).reshape(len(shape), prod(shape))))
        self._possible = numpy.ones(prod(shape), bool)
        for event in (event for event, mass in stated if not mass):
            self._possible &= ~self._holds(event)
        rows = numpy.array([self._holds(event) for event, _ in stated], float)
        masses = numpy.array([mass for _, mass in stated])
        weights = numpy.array([_TRUST if name in dict(event) else 1 for event, _ in stated])
        _, sizes, directions = numpy.linalg.svd(rows, full_matrices=False)
        self._span = directions[sizes > NOISE]
        fit = numpy.linalg.lstsq(rows @ self._span.T * weights[:, None], masses * weights)[0]
        self._joint = fit @ self._span
        self.misfit = float(abs(rows @ self._joint - masses).max())
        self._rounding = (coarseness + self._leeway) * len(shape)

    def masses(self, event: Event, outcomes: Sequence[str]) -> list[float] | None:
        """P(event, outcome) for each outcome of the name, or None if the tree leaves any of them open."""
        events = [event | {(self._name, outcome)} for outcome in outcomes]
        pairs = (pair for wanted in events for pair in wanted)
        if self.misfit > self._rounding or any(o not in self._outcomes.get(n, ()) for n, o in pairs):
            return None
        rows = numpy.array([self._holds(wanted) for wanted in events], float)
        masses = rows @ self._joint
        if abs(rows - rows @ self._span.T @ self._span).max() > NOISE or masses.min() < -self._rounding:
            return None
        return [round(mass, 11) if mass > NOISE else 0.0 for mass in masses.tolist()]

    def _holds(self, event: Event) -> NDArray[numpy.bool_]:
        holds = self._possible.copy()
        for name, label in event:
            holds &= self._worlds[name] == self._outcomes[name].index(label)
        return holds

    def _stated(self, forks: Sequence[Fork]) -> list[tuple[Event, float]]:
        """Each event that a path states, with its probability.

        A name that is drawn twice, or that a decision moves, is no one uncertainty. Nothing is taken from
        it, or from what follows it.
        """
        unsound: set[str] = set()
        while True:
            stated, faulty = self._walk(forks, unsound)
            if not faulty:
                return stated
            unsound |= faulty

    def _walk(self, forks: Sequence[Fork], unsound: set[str]) -> tuple[list[tuple[Event, float]], set[str]]:
        reached: dict[Fork | None, dict[Event, float]] = {forks[-1]: {frozenset(): 1.0}}
        odds: dict[tuple[Event, str], dict[str, float]] = {}
        stated: dict[tuple[Event, float], None] = {(frozenset(), 1.0): None}
        faulty = set()
        for node in reversed(forks):
            counts = isinstance(node, Chance) and node.name in self._names
            if counts and node.name in unsound:
                continue
            for event, mass in reached.pop(node, {}).items():
                after = [(event, mass)] * len(node.labels)
                if counts:
                    own = dict(zip(node.labels, chances_of(node)))
                    first = odds.setdefault((event, node.name), own)
                    moved = any(abs(first.get(o, 0) - own.get(o, 0)) > self._leeway for o in first | own)
                    if moved or node.name in dict(event) or len(own) < len(node.labels):
                        faulty.add(node.name)
                        continue
                    after = [(event | {(node.name, label)}, mass * p) for label, p in own.items()]
                    stated |= dict.fromkeys(after)
                    _require(len(stated) <= MAX_EVENTS, f"{MAX_EVENTS:,} paths")
                for index, child in live_branches(node):
                    reached.setdefault(child, {}).setdefault(*after[index])
        # An outcome that a node leaves out cannot happen there.
        labels = {pair for event, _ in stated for pair in event}
        for (event, name), own in odds.items():
            stated |= {(event | {(n, o)}, 0.0): None for n, o in sorted(labels) if n == name and o not in own}
        return list(stated), faulty


def _require(holds: bool, limit: str) -> None:
    if not holds:
        hint = "Declare them as uncertainties, in place of the pasted posteriors."
        raise LimitError(f"the chance nodes that depend on one another have more than {limit}", hint)
