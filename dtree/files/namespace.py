"""The variables of an imported model, under names that a dtree formula can use."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from math import isfinite

from dtree.model.formula import Amount, add_amounts
from dtree.model.nodes import Decision, Fork
from dtree.model.parser import is_name
from dtree.model.variables import Variable

_WORDS = str.maketrans({"|": " given ", "+": " plus ", "%": " percent "})


class Namespace:
    def __init__(self) -> None:
        self.variables: dict[str, Variable] = {}
        self._numbers: dict[str, count[int]] = {}

    def add(self, wanted: str, variable: Variable = 0) -> str:
        """Declare a variable under an unused name close to the wanted one: P_S_given_plus for P(S|+)."""
        stem = wanted
        if not is_name(stem):
            words = re.sub(r"-(?!\w)", " minus ", wanted.translate(_WORDS))
            stem = "_".join(re.findall(r"\w+", words))[:60]
            stem = stem if is_name(stem) else f"x_{stem}".rstrip("_")
        name = stem
        while name in self.variables:
            name = f"{stem}_{next(self._numbers.setdefault(stem, count(2)))}"
        self.variables[name] = variable
        return name


def simplest(formula: str) -> Amount:
    """A number, if the formula is no more than that."""
    if re.fullmatch(r"[-+]?[0-9]{1,15}", formula):
        return int(formula)
    numeral = re.fullmatch(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?", formula)
    return float(formula) if numeral and isfinite(float(formula)) else formula


def grouped(amount: Amount) -> str:
    """As an operand: in brackets, unless it is a name or a number with no sign."""
    text = str(amount)
    return text if re.fullmatch(r"[\w.]+", text) else f"({text})"


def negated(amount: Amount) -> Amount:
    return f"-{grouped(amount)}" if isinstance(amount, str) else -amount


def declare_values(
    forks: Iterable[Fork],
    names: Namespace,
    stem: str,
    goal: str,
    chance: Callable[[Fork, Sequence[str]], str],
) -> dict[Fork, str]:
    """Declare a variable for the value of each node, so that a formula can use it and follow the inputs.

    `forks` come children first. `chance` gives a chance node's formula from what its branches are worth.
    """
    values: dict[Fork, str] = {}
    for node in forks:
        ahead = (values[child] if child else 0 for child in node.children)
        worths = [str(add_amounts(pair)) for pair in zip(node.payoffs, ahead)]
        formula = f"{goal}({', '.join(worths)})" if isinstance(node, Decision) else chance(node, worths)
        values[node] = names.add(stem, formula)
    return values
