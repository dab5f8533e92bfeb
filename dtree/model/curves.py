"""The utility curves. Each is written for a gain g, which is a path's total, or minus it if that is a cost.

A certainty equivalent is worked out from one of the gamble's own outcomes, never through the utilities
themselves, which overflow at large payoffs and lose their digits on a nearly straight curve.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar, Self

from attrs import field, frozen

from dtree.errors import ModelError, located, quote
from dtree.model.formula import Amount, as_amount, evaluate, first_failure, in_scenario, quietly
from dtree.model.keys import check_keys, look_up
from dtree.model.operations import Value, choose_where, maths
from dtree.model.utility import Gamble, Utility
from dtree.model.utility_function import FunctionUtility

_ROUNDING = 1e-12


def as_number(found: object, *place: str) -> float:
    """A finite number, or a formula with no variables such as "1/3"."""
    with located(*place):
        return float(evaluate(as_amount(found), {}))


@frozen(init=False)
class ExponentialUtility(Utility):
    """u(g) = 1 - exp(-g / R). A negative R seeks risk, with u(g) = exp(-g / R) - 1."""

    depends_on_wealth: ClassVar[bool] = False

    risk_tolerance: float

    def __init__(self, risk_tolerance: Amount) -> None:
        self.__attrs_init__(as_number(risk_tolerance, "risk_tolerance"))
        if not self.risk_tolerance:
            hint = "Give a positive amount to avoid risk, or a negative one to seek it."
            raise ModelError("the risk tolerance is 0", hint)

    def of(self, total: Value, sign: int = 1) -> Value:
        """Infinite where the utility is too large in size for a float."""
        power = -sign * total / self.risk_tolerance
        try:
            with quietly([power]):
                size = maths(power).expm1(power)
        except OverflowError:
            size = math.inf
        return (-size if self.risk_tolerance > 0 else size) + 0.0

    def certainty_equivalent(
        self, probabilities: Sequence[Value], totals: Sequence[Value], sign: int = 1
    ) -> Value:
        return sign * exponential_equivalent(Gamble.of(probabilities, totals, sign), self.risk_tolerance)

    def check(self, total: Value, sign: int = 1) -> None:
        """Every total lies on this curve."""

    def record(self) -> dict[str, Any]:
        return {"kind": "exponential", "risk_tolerance": self.risk_tolerance}


def exponential_equivalent(gamble: Gamble, tolerance: Value) -> Value:
    """c = a - R ln E[exp((a - g) / R)], where a is the outcome that keeps every power at or below 0."""
    anchor = choose_where(tolerance > 0, gamble.worst, gamble.best)
    powers = [(anchor - gain) / tolerance for gain in gamble.gains]
    library = maths(*powers)
    # Near 1 the mean's digits lie in its shortfall from 1, and near 0 they lie in the mean itself.
    mean = gamble.mean([*map(library.exp, powers)])
    shortfall = choose_where(mean > 0.5, gamble.mean([*map(library.expm1, powers)]), 0.0)
    return anchor - tolerance * choose_where(mean > 0.5, library.log1p(shortfall), library.log(mean))


@frozen(init=False)
class LogUtility(Utility):
    """u(g) = ln(wealth + g). No path may lose all of the wealth."""

    wealth: float

    def __init__(self, wealth: Amount) -> None:
        self.__attrs_init__(as_number(wealth, "wealth"))

    def of(self, total: Value, sign: int = 1) -> Value:
        self.check(total, sign)
        left = self.wealth + sign * total
        return maths(left).log(left)

    def certainty_equivalent(
        self, probabilities: Sequence[Value], totals: Sequence[Value], sign: int = 1
    ) -> Value:
        gamble = Gamble.of(probabilities, totals, sign)
        self.check(sign * gamble.worst, sign)
        left, library = self.wealth + gamble.worst, maths(*gamble.gains)
        growth = gamble.mean([library.log1p((gain - gamble.worst) / left) for gain in gamble.gains])
        return sign * (gamble.worst + left * library.expm1(growth))

    def check(self, total: Value, sign: int = 1) -> None:
        if (index := first_failure(self.wealth + sign * total > 0)) is not None:
            found = quote(in_scenario(total + 0.0, index))
            cause = f"the total {found} leaves nothing of a wealth of {quote(self.wealth)}"
            raise ModelError(cause, "A log utility needs a wealth above the largest loss.")

    def record(self) -> dict[str, Any]:
        return {"kind": "log", "wealth": self.wealth}


def _as_points(found: object) -> tuple[tuple[float, float], ...]:
    try:
        pairs = [(x, u) for x, u in (found.items() if isinstance(found, Mapping) else found)]  # type: ignore[attr-defined]
    except (TypeError, ValueError):
        pairs = []
    if len(pairs) < 2:
        hint = "Write, for example, [[0, 0], [40, 0.6], [100, 1]]."
        raise ModelError("expected two or more pairs of a payoff and its utility", hint, ["points"])
    points = sorted((as_number(x, "points"), as_number(u, "points")) for x, u in pairs)
    rising = points[-1][1] > points[0][1]
    for (x, u), (next_x, next_u) in pairwise(points):
        if x == next_x:
            raise ModelError(f"the payoff {quote(x)} is listed twice", "Keep one of them.", ["points"])
        if u == next_u or (next_u > u) != rising:
            cause = f"the utility is {quote(u)} at {quote(x)}, and {quote(next_u)} at {quote(next_x)}"
            raise ModelError(cause, "A better payoff must have a higher utility.", ["points"])
    return tuple(points)


@frozen
class AssessedUtility(Utility):
    """Straight lines between points (payoff, utility). Where payoffs are costs, the utility falls."""

    points: tuple[tuple[float, float], ...] = field(converter=_as_points)
    _gains: tuple[float, ...] = field(init=False, repr=False, eq=False)
    _utilities: tuple[float, ...] = field(init=False, repr=False, eq=False)

    @_gains.default
    def _rising_gains(self) -> tuple[float, ...]:
        return tuple(self.sign * x for x, _ in self.points[:: self.sign])

    @_utilities.default
    def _rising_utilities(self) -> tuple[float, ...]:
        return tuple(u for _, u in self.points[:: self.sign])

    @classmethod
    def from_indifference(cls, worst: float, best: float, probabilities: Mapping[float, float]) -> Self:
        """`probabilities[x]` is the chance of `best`, against `worst`, that is as good as x for sure."""
        if not isinstance(probabilities, Mapping):
            raise ModelError(
                f"expected sure payoffs with their probabilities, but found {quote(probabilities)}"
            )
        low, high = sorted([as_number(worst, "worst"), as_number(best, "best")])
        for sure, p in probabilities.items():
            if not (low < as_number(sure) < high and 0 < as_number(p) < 1):
                hint = "A sure payoff lies between the worst and the best, and a probability between 0 and 1."
                raise ModelError(
                    f"nobody is indifferent to {quote(sure)} at a probability of {quote(p)}", hint
                )
        return cls([(worst, 0), *probabilities.items(), (best, 1)])

    @property
    def sign(self) -> int:
        """+1 if the points were assessed for gains, and -1 if for costs."""
        return 1 if self.points[-1][1] > self.points[0][1] else -1

    def of(self, total: Value, sign: int = 1) -> Value:
        self.check(total, sign)
        return _interpolate(sign * total + 0.0, self._gains, self._utilities)

    def certainty_equivalent(
        self, probabilities: Sequence[Value], totals: Sequence[Value], sign: int = 1
    ) -> Value:
        gamble = Gamble.of(probabilities, totals, sign)
        worst, best = gamble.worst, gamble.best
        self.check(sign * worst, sign)
        self.check(sign * best, sign)
        utility = gamble.mean([_interpolate(gain, self._gains, self._utilities) for gain in gamble.gains])
        # On one straight piece the answer is the mean, and exactly so, or ties would be lost to rounding.
        straight = _piece(worst, self._gains) == _piece(best, self._gains)
        mean = worst + gamble.mean([gain - worst for gain in gamble.gains])
        return sign * choose_where(straight, mean, _interpolate(utility, self._utilities, self._gains))

    def check(self, total: Value, sign: int = 1) -> None:
        if sign != self.sign:
            way, payoffs = ("falls", "gains") if sign > 0 else ("rises", "costs")
            cause = f"the assessed utility {way} with the payoff, but the payoffs are {payoffs}"
            raise ModelError(cause, "Give the best payoff the highest utility.")
        low, high = self.points[0][0], self.points[-1][0]
        slack = _ROUNDING * max(abs(low), abs(high))
        if (index := first_failure((total >= low - slack) & (total <= high + slack))) is not None:
            found = quote(in_scenario(total + 0.0, index))
            cause = f"the total {found} lies outside the assessed utility, {quote(low)} to {quote(high)}"
            raise ModelError(cause, "Assess a point at or beyond it.")

    def record(self) -> dict[str, Any]:
        return {"kind": "points", "points": [list(point) for point in self.points]}


def _piece(x: Value, xs: Sequence[float]) -> Value:
    """The index of the point that ends the straight piece on which x lies."""
    if type(x) is float:
        return bisect_right(xs, x, 1, len(xs) - 1)
    return maths(x).searchsorted(xs[1:-1], x, "right") + 1


def _interpolate(x: Value, xs: Sequence[float], ys: Sequence[float]) -> Value:
    if type(x) is not float:
        return maths(x).interp(x, xs, ys)
    end = _piece(x, xs)
    share = (x - xs[end - 1]) / (xs[end] - xs[end - 1])
    return (1 - share) * ys[end - 1] + share * ys[end]


_KINDS: dict[str, tuple[Callable[[Any], Utility], str]] = {
    "exponential": (ExponentialUtility, "risk_tolerance"),
    "log": (LogUtility, "wealth"),
    "points": (AssessedUtility, "points"),
}


def as_curve(found: object) -> Utility:
    """Accept a curve, the mapping that a file holds, or an increasing function of the gain."""
    if isinstance(found, Utility):
        return found
    if callable(found):
        return FunctionUtility(found)
    with located("utility"):
        if not isinstance(found, Mapping):
            hint = 'Write, for example, {"kind": "exponential", "risk_tolerance": 100}.'
            raise ModelError(f"expected a utility curve, but found {quote(found)}", hint)
        check_keys(found, ["kind"], [key for _, key in _KINDS.values()])
        make, key = look_up(found["kind"], _KINDS, "kind of utility")
        return make(check_keys(found, ["kind", key])[key])
