"""`sweep_risk_tolerance`: the certainty equivalent of each first choice against the risk tolerance R.

Under an exponential utility CE(X; R) = |R| CE(X / |R|; ±1). So this is an ordinary sweep of a tree whose
payoffs are divided by a variable, and shares its search for switch points.
"""

from itertools import compress
from typing import Any

import numpy
from attrs import evolve, frozen
from numpy.typing import NDArray

from dtree.analysis.rollback import roll_back
from dtree.analysis.situations import Situation, probabilities_of
from dtree.analysis.solution import Solution, solve
from dtree.analysis.what_if.grid import Floats, evenly_spaced
from dtree.analysis.what_if.scenarios import Scenarios
from dtree.analysis.what_if.switches import Scan, Switch, scan
from dtree.analysis.what_if.words import either, first_alternatives, held_note, measured
from dtree.errors import AnalysisError, located, quote
from dtree.model.curves import ExponentialUtility, as_number
from dtree.model.model import Model, Problem, as_model, with_tree
from dtree.model.nodes import Decision, Fork, rebuild
from dtree.report.numbers import Money
from dtree.report.result import Result
from dtree.report.sheet import Sheet, figure

_MOST_STRETCHES_TOLD = 6


@frozen(eq=False, repr=False)
class ToleranceSweep(Result):
    model: Model
    neutral: Solution
    """With no utility. The certainty equivalents tend to its values as the tolerance grows in size."""
    labels: tuple[str, ...]
    x: Floats
    curves: Scan
    """The same lines on the finer grid that was scanned for switches."""

    @property
    def alternatives(self) -> Floats:
        """A row for each of `labels`: its certainty equivalent at each of `x`."""
        return self.curves.alternatives[:, self._columns]

    @property
    def value(self) -> Floats:
        return self.curves.value[self._columns]

    @property
    def switches(self) -> tuple[Switch, ...]:
        """Of the first choice, in rising order."""
        return self.curves.switches

    @property
    def headline(self) -> str:
        write = Money(self.model.unit, decimals=0, digits=4)
        if len(self.switches) == 1:
            at, before, after = self.switches[0].at, self.switches[0].before, self.switches[0].after
            return f"{either(before)} up to a risk tolerance of {write(at)}, then {either(after)}"
        if self.switches:
            return f"The best first choice changes {len(self.switches):,} times with the risk tolerance"
        ends = f"from {write(self.x[0])} to {write(self.x[-1])}"
        if not self.neutral.best:
            return f"The certainty equivalent, for a risk tolerance {ends}"
        wins = self.curves.first.sum(axis=1)
        return f"{either([*compress(self.labels, wins == wins.max())])} is best at any risk tolerance {ends}"

    def report(self) -> list[str | Sheet]:
        money = Money.fitting(self.value[:: len(self.x) // 100 + 1].tolist(), self.model.unit)
        write = Money(self.model.unit, decimals=0, digits=4).bare
        sentences = [f"{self.headline}."]
        if 1 < len(self.switches) < _MOST_STRETCHES_TOLD:
            stretches = ", then ".join(f"{either(s.before)} up to {write(s.at)}" for s in self.switches)
            sentences.append(f"Choose {stretches}, then {either(self.switches[-1].after)}.")
        if self.model.utility and not isinstance(self.model.utility, ExponentialUtility):
            sentences.append("An exponential utility stands in for the model's own.")
        columns = zip(
            self.x.tolist(), self.alternatives.T.tolist(), self.curves.first.T[self._columns].tolist()
        )
        rows = [
            [figure(x, write), *(figure(value, money.bare, best=best) for value, best in zip(values, bests))]
            for x, values, bests in columns
        ]
        sheet = Sheet(
            measured("Certainty equivalent", money), ["Risk tolerance", *self.labels], rows, "* best"
        )
        return [*sentences, *held_note(self.neutral), sheet]

    def record(self) -> dict[str, Any]:
        lines = zip(self.labels, self.alternatives.tolist())
        return {
            "x": self.x.tolist(),
            "value": self.value.tolist(),
            "alternatives": [{"label": label, "value": line} for label, line in lines],
            "switches": [switch.record() for switch in self.switches],
            "held_at_base": list(self.neutral.held_at_base),
        }

    @property
    def _columns(self) -> NDArray[numpy.intp]:
        return self.curves.x.searchsorted(self.x)


def sweep_risk_tolerance(
    problem: Problem, low: float | None = None, high: float | None = None, points: int | None = None
) -> ToleranceSweep:
    """Solve under an exponential utility, at tolerances spaced by equal ratios from `low` to `high`.

    Left out, the ends are a twentieth of the spread of the totals, and 20 times it. Negative ends seek risk.
    """
    model = as_model(problem)
    with located(file=model.file):
        neutral = solve(evolve(model, utility=None))
        with located("risk tolerance"):
            x = _tolerances(neutral, low, high, points)
        # Longer than any name of the user's, so it is none of them.
        name = "tolerance_" + "_" * max(map(len, model.variables), default=0)
        root = model.tree if isinstance(model.tree, Decision) else Decision("", {"Best policy": model.tree})
        scaled = evolve(
            model,
            tree=_scaled(with_tree(model, root), f"{name}scale"),
            variables={**model.variables, name: float(x[0]), f"{name}scale": f"1 / abs({name})"},
            utility=ExponentialUtility(numpy.sign(x[0])),
        )
        found = _scan(Scenarios(scaled, [name], first_only=True), x)
    curves = evolve(
        found,
        value=found.value * abs(found.x),
        alternatives=found.alternatives * abs(found.x),
        switches=tuple(evolve(switch, value=switch.value * abs(switch.at)) for switch in found.switches),
    )
    return ToleranceSweep(model, neutral, first_alternatives(scaled), x, curves)


def _scan(scenarios: Scenarios, x: Floats) -> Scan:
    if len(first_alternatives(scenarios.model)) > 1:
        return scan(scenarios, x)
    value = numpy.concatenate([batch.value for _, batch in scenarios.batches(x)])
    return Scan(x, value, value[None], numpy.ones((1, len(x)), bool), ())


def _scaled(model: Model, factor: str) -> Fork:
    made: dict[Fork | None, Any] = {None: None}
    for node in model.forks:
        payoffs = (amount and f"({amount}) * {factor}" for amount in node.payoffs)
        made[node] = rebuild(node, payoffs, map(made.__getitem__, node.children))
    return made[model.forks[-1]]  # type: ignore[no-any-return]


def _tolerances(neutral: Solution, low: float | None, high: float | None, points: int | None) -> Floats:
    if low is None or high is None:
        spread = float(f"{_extreme(neutral, max) - _extreme(neutral, min):.1g}") or 1.0
        low, high = spread / 20 if low is None else low, 20 * spread if high is None else high
    low, high = as_number(low), as_number(high)
    if low * high <= 0:
        hint = "Keep both ends above 0 to avoid risk, or both below 0 to seek it."
        raise AnalysisError(f"the range from {quote(low)} to {quote(high)} includes 0", hint)
    return numpy.geomspace(low, high, len(evenly_spaced(low, high, points)))


def _extreme(solution: Solution, pick: Any) -> float:
    """The highest or the lowest total that any policy can end with."""
    inputs = solution.rollback.inputs

    def rule(situation: Situation, worths: list[float]) -> Any:
        return pick(compress(worths, probabilities_of(situation, inputs) or [1] * len(worths)))

    return float(roll_back(inputs, solution.rollback.situations, rule).value)
