"""Attitudes to risk. A utility curve applies to the total along a path.

Every method takes and gives totals in the model's own terms, with `sign` +1 where they are gains and -1
where they are costs. All work on floats and on arrays of scenarios.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import reduce
from operator import mul
from typing import Any, ClassVar, NamedTuple

from dtree.model.operations import Value, maths


class Utility(ABC):
    __slots__ = ()

    depends_on_wealth: ClassVar[bool] = True
    """Whether the cash so far changes what a gamble is worth."""

    @abstractmethod
    def of(self, total: Value, sign: int = 1) -> Value:
        """The utility of a path's total."""

    @abstractmethod
    def certainty_equivalent(
        self, probabilities: Sequence[Value], totals: Sequence[Value], sign: int = 1
    ) -> Value:
        """The sure total c with u(c) = sum of p u(total)."""

    @abstractmethod
    def check(self, total: Value, sign: int = 1) -> None:
        """Raise ModelError if the total lies outside the curve's domain."""

    @abstractmethod
    def record(self) -> dict[str, Any]:
        """The curve as a file holds it."""


def expectation(probabilities: Sequence[Value], values: Sequence[Value]) -> Value:
    return sum(map(mul, probabilities, values))


class Gamble(NamedTuple):
    """Gains with their probabilities. Outcomes of probability 0 have no say in `worst`, `best` or a mean."""

    probabilities: Sequence[Value]
    gains: Sequence[Value]
    worst: Value
    best: Value

    @classmethod
    def of(cls, probabilities: Sequence[Value], totals: Sequence[Value], sign: int) -> "Gamble":
        odds, gains = [p + 0.0 for p in probabilities], [sign * total + 0.0 for total in totals]
        if (numpy := maths(*odds)) is math:
            if 0.0 in odds:
                odds, gains = [p for p in odds if p], [gain for p, gain in zip(odds, gains) if p]
            if (numpy := maths(*gains)) is math:
                return cls(odds, gains, min(gains), max(gains))
        else:
            worst = reduce(numpy.minimum, (numpy.where(p > 0, g, numpy.inf) for p, g in zip(odds, gains)))
            gains = [numpy.where(p > 0, gain, worst) for p, gain in zip(odds, gains)]
        return cls(odds, gains, reduce(numpy.minimum, gains), reduce(numpy.maximum, gains))

    def mean(self, values: Sequence[Value]) -> Value:
        """Probabilities may miss 1 by a rounding error, which a nearly straight curve would magnify."""
        return expectation(self.probabilities, values) / sum(self.probabilities)
