"""Attitudes to risk. A utility curve applies to the total along a path.

Every method takes and gives totals in the model's own terms, with `sign` +1 where they are gains and -1
where they are costs. All work on floats and on arrays of scenarios.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from operator import mul
from typing import Any, ClassVar

from dtree.model.operations import Value


class Utility(ABC):
    __slots__ = ()

    depends_on_wealth: ClassVar[bool] = True
    """Whether the cash so far changes what a gamble is worth."""

    @abstractmethod
    def of(self, total: Value, sign: int) -> Value:
        """The utility of a path's total."""

    @abstractmethod
    def certainty_equivalent(
        self, probabilities: Sequence[Value], totals: Sequence[Value], sign: int
    ) -> Value:
        """The sure total c with u(c) = sum of p u(total)."""

    @abstractmethod
    def check(self, total: Value, sign: int) -> None:
        """Raise ModelError if the total lies outside the curve's domain."""

    @abstractmethod
    def record(self) -> dict[str, Any]:
        """The curve as a file holds it."""


def expectation(probabilities: Sequence[Value], values: Sequence[Value]) -> Value:
    return sum(map(mul, probabilities, values))
