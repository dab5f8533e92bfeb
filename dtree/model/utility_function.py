"""A utility curve that the user wrote in Python. Its inverse is found numerically."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from attrs import frozen

from dtree.errors import FileError, ModelError, quote, shorten
from dtree.model.operations import Value, maths
from dtree.model.utility import Gamble, Utility

_APART = 1e-7
"""Gains that differ by this share of their size must differ in utility."""


@frozen
class FunctionUtility(Utility):
    """An increasing function of the gain, which is minus the total where payoffs are costs.

    The function is only ever called with one float.
    """

    function: Callable[[float], float]

    def of(self, total: Value, sign: int = 1) -> Value:
        return _in_each_scenario(self._utility, sign * total + 0.0)

    def certainty_equivalent(
        self, probabilities: Sequence[Value], totals: Sequence[Value], sign: int = 1
    ) -> Value:
        count = len(totals)

        def equivalent(*numbers: float) -> float:
            return self._equivalent(Gamble.of(numbers[:count], numbers[count:], sign))

        return sign * _in_each_scenario(equivalent, *(x + 0.0 for x in (*probabilities, *totals)))

    def check(self, total: Value, sign: int = 1) -> None:
        _in_each_scenario(self._check, sign * total + 0.0)

    def record(self) -> dict[str, Any]:
        hint = "Use an ExponentialUtility, a LogUtility or an AssessedUtility, or save the model without it."
        raise FileError("a Python function cannot be saved, since no file may hold code", hint, ["utility"])

    def _utility(self, gain: float) -> float:
        try:
            utility = float(self.function(gain))
        except (ArithmeticError, TypeError, ValueError) as error:
            cause = f"the utility function fails at {quote(gain)}: {shorten(str(error))}"
            raise ModelError(cause, "It must give a number for every path's total.") from error
        if not math.isfinite(utility):
            cause = f"the utility function gives {quote(utility)} at {quote(gain)}"
            raise ModelError(cause, "It must give a finite number for every path's total.")
        return utility

    def _check(self, gain: float) -> float:
        """Decisions compare totals and never call the function, so see here that it rises."""
        utility, below = self._utility(gain), gain - 1e-4 * abs(gain)
        try:
            lower = self._utility(below)
        except ModelError:
            return utility
        if lower - utility > 1e-12 * abs(utility):
            raise _not_rising(below, gain)
        return utility

    def _equivalent(self, gamble: Gamble) -> float:
        utilities = [*map(self._utility, gamble.gains)]
        points = sorted(zip(gamble.gains, utilities))
        for (gain, utility), (more, higher) in pairwise(points):
            if higher <= utility and more - gain > _APART * max(abs(gain), abs(more), 1):
                raise _not_rising(gain, more)
        return self._inverse(gamble.mean(utilities), points[0], points[-1])

    def _inverse(self, target: float, start: tuple[float, float], end: tuple[float, float]) -> float:
        """Ridders' method, which at least halves the bracket each round. SciPy's would import NumPy."""
        low, under, high, over = start[0], start[1] - target, end[0], end[1] - target
        while under < 0 < over and high - low > 1e-15 * (abs(low) + abs(high)) + 1e-300:
            middle = (low + high) / 2
            miss = self._utility(middle) - target
            spread = math.hypot(miss, math.sqrt(-under) * math.sqrt(over))
            guess = middle - (middle - low) * miss / spread
            for gain, gap in (middle, miss), (guess, self._utility(guess) - target):
                if low < gain < high and gap < 0:
                    low, under = gain, gap
                elif low < gain < high:
                    high, over = gain, gap
        return low if -under < over else high


def _not_rising(gain: float, more: float) -> ModelError:
    hint = "It must rise with the gain, which is minus the total where payoffs are costs."
    return ModelError(f"the utility function does not rise from {quote(gain)} to {quote(more)}", hint)


def _in_each_scenario(compute: Callable[..., float], *values: Value) -> Value:
    numpy = maths(*values)
    if numpy is math:
        return compute(*values)
    columns = numpy.broadcast_arrays(*values)
    found = map(compute, *(column.ravel().tolist() for column in columns))
    return numpy.fromiter(found, float).reshape(columns[0].shape)
