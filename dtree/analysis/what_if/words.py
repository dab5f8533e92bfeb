"""Words that the what-if analyses share."""

import math
from collections.abc import Collection, Iterable, Sequence

from dtree.analysis.situations import Situation
from dtree.analysis.solution import Solution, solve
from dtree.analysis.what_if.grid import Floats
from dtree.errors import shorten
from dtree.model.distribution import Distribution
from dtree.model.inputs import Inputs
from dtree.model.model import Model, with_values
from dtree.model.nodes import Decision, branch_name
from dtree.report.numbers import Money

plain = Money(decimals=0, digits=6)
"""Writes a variable's value."""


def branch_names(situation: Situation, branches: Iterable[int]) -> tuple[str, ...]:
    """Their labels. A branch without one goes by its number."""
    return tuple(branch_name(situation.labels[branch], branch) for branch in branches)


def first_alternatives(model: Model) -> tuple[str, ...]:
    root = model.tree
    return branch_names(root, range(len(root.labels))) if isinstance(root, Decision) else ()


def either(names: Sequence[str]) -> str:
    return " or ".join(map(shorten, names)) + " (a tie)" * (len(names) > 1)


def trail(path: Sequence[str]) -> str:
    return " > ".join(map(shorten, path if len(path) < 7 else [*path[:2], "...", *path[-3:]]))


def base_case(model: Model, varied: Collection[str]) -> Solution:
    """The solution at base values. Its `measure` does not count the varied variables as held there."""
    values = Inputs(model).variables
    drawn = (name for name in varied if isinstance(model.variables[name], Distribution))
    pinned = {name: values[name] for name in drawn}
    return solve(with_values(model, pinned) if pinned else model)


def held_note(base: Solution) -> list[str]:
    names = shorten(", ".join(base.held_at_base))
    return [f"Held at base values, not averaged over their distributions: {names}."] if names else []


def measured(what: str, money: Money) -> str:
    """A table's title, with the unit if its cells leave that out."""
    return what[:1].upper() + what[1:] + (f" ({money.unit})" if money.bare.unit != money.unit else "")


def spaced(grid: Floats) -> Money:
    """Writes the points of an even grid, with enough decimals to tell them apart."""
    step = float(grid[1] - grid[0])
    most = max(3 - math.floor(math.log10(step)), 0)
    exact = (n for n in range(most) if all(abs(round(x, n) - x) < 1e-6 * step for x in grid[:2].tolist()))
    return Money(decimals=next(exact, max(most - 1, 0)))
