"""P(outcome | what has been seen), by variable elimination over the declared uncertainties.

Each uncertainty owns a few bits of an integer, its field. So one integer is a set of uncertainties (a
mask, with whole fields set), and another is evidence (each seen field holds its outcome's number, from 1).
A query answers a whole list of evidence about the same uncertainties at once, so every number below is a
column with one entry for each item of that list.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import add, mul, or_, truediv
from typing import NamedTuple

from dtree.errors import LimitError
from dtree.model.inputs import Inputs
from dtree.model.operations import Value
from dtree.model.uncertainty import Uncertainty

MAX_JOINT_OUTCOMES = 1 << 18
_PRODUCTS_PER_RESCALE = 12

Column = list[Value]


class _Factor(NamedTuple):
    """A column for each combination of outcomes of the unseen uncertainties in `scope`."""

    scope: int
    columns: dict[int, Column]


class Network:
    def __init__(self, inputs: Inputs) -> None:
        self.field: dict[Uncertainty, int] = {}
        self.codes: dict[Uncertainty, dict[str, int]] = {}
        self._family: dict[Uncertainty, int] = {}
        self._ancestry: dict[Uncertainty, int] = {}
        self._table: dict[Uncertainty, dict[int, Value]] = {}
        self._combinations = {0: [0]}
        self._relevant: dict[tuple[int, int], int] = {}
        shift = 0
        for uncertainty in inputs.model.uncertainties.values():
            outcomes, parents = uncertainty.outcomes, uncertainty.given
            width = len(outcomes).bit_length()
            field = self.field[uncertainty] = (1 << width) - 1 << shift
            self.codes[uncertainty] = {outcome: n << shift for n, outcome in enumerate(outcomes, 1)}
            self._family[uncertainty] = reduce(or_, map(self.field.__getitem__, parents), field)
            self._ancestry[uncertainty] = reduce(or_, map(self._ancestry.__getitem__, parents), field)
            self._table[uncertainty] = {
                self.encode(zip((*parents, uncertainty), (*key, outcome))): p
                for key, row in inputs.rows(uncertainty).items()
                for outcome, p in zip(outcomes, row)
            }
            shift += width

    def encode(self, evidence: Iterable[tuple[Uncertainty, str]]) -> int:
        return sum(self.codes[uncertainty][outcome] for uncertainty, outcome in evidence)

    def relevant(self, ahead: int, seen: int) -> int:
        """The part of what was seen that says anything about the uncertainties ahead (d-separation)."""
        if (ahead, seen) not in self._relevant:
            families = map(self._family.__getitem__, self._bearing_on(ahead, seen))
            self._relevant[ahead, seen] = reduce(or_, families, ahead) & seen
        return self._relevant[ahead, seen]

    def posterior(
        self, uncertainty: Uncertainty, seen: int, evidence: Sequence[int]
    ) -> tuple[dict[str, Column], Column]:
        """Bayes' rule, P(s | e) = P(s, e) / P(e), for each outcome s; and whether each e is impossible.

        Impossible evidence has no posterior. Even odds stand in, to keep the arithmetic finite.
        """
        field, codes = self.field[uncertainty], self.codes[uncertainty]
        if field & seen:
            repeats = {s: [float(e & field == code) for e in evidence] for s, code in codes.items()}
            return repeats, [False] * len(evidence)
        factors = [self._factor(other, seen, evidence) for other in self._bearing_on(field, seen)]
        joint = self._product(self._eliminate(factors, field)).columns
        totals = _sum(joint.values())
        impossible = [total == 0 for total in totals]
        if any(flag is not False for flag in impossible):
            joint = {code: list(map(add, column, impossible)) for code, column in joint.items()}
            totals = _sum(joint.values())
        return {s: list(map(truediv, joint[code], totals)) for s, code in codes.items()}, impossible

    def _members(self, mask: int) -> Iterator[Uncertainty]:
        return (uncertainty for uncertainty, field in self.field.items() if field & mask)

    def _bearing_on(self, targets: int, seen: int) -> list[Uncertainty]:
        """The tables that a query needs: ancestors, linked to a target through unseen uncertainties."""
        ancestors = reduce(or_, map(self._ancestry.__getitem__, self._members(targets | seen)), 0)
        waiting = list(self._members(ancestors))
        linked, found = targets & ~seen, []
        while True:
            apart = []
            for uncertainty in waiting:
                if self._family[uncertainty] & linked:
                    linked |= self._family[uncertainty] & ~seen
                    found.append(uncertainty)
                else:
                    apart.append(uncertainty)
            if len(apart) == len(waiting):
                return found
            waiting = apart[::-1]

    def _combinations_of(self, scope: int) -> list[int]:
        if scope not in self._combinations:
            found = [0]
            for uncertainty in self._members(scope):
                if len(found) * len(uncertainty.outcomes) > MAX_JOINT_OUTCOMES:
                    cause = f"Bayes' rule would need a table of over {MAX_JOINT_OUTCOMES:,} joint outcomes"
                    raise LimitError(cause, "Let the uncertainties depend on fewer others.")
                found = [known | code for known in found for code in self.codes[uncertainty].values()]
            self._combinations[scope] = found
        return self._combinations[scope]

    def _factor(self, uncertainty: Uncertainty, seen: int, evidence: Sequence[int]) -> _Factor:
        family, table = self._family[uncertainty], self._table[uncertainty]
        scope = family & ~seen
        return _Factor(
            scope, {c: [table[e & family | c] for e in evidence] for c in self._combinations_of(scope)}
        )

    def _eliminate(self, factors: list[_Factor], keep: int) -> list[_Factor]:
        """Sum out all but `keep`, each time the uncertainty that makes the smallest table."""

        def neighbours(field: int) -> int:
            return reduce(or_, (scope for scope, _ in factors if scope & field), 0)

        hidden = {self.field[u]: neighbours(self.field[u]) for u in self._members(neighbours(-1) & ~keep)}
        while hidden:
            field = min(hidden, key=lambda candidate: hidden[candidate].bit_count())
            scope, columns = self._product([factor for factor in factors if factor.scope & field])
            parts: dict[int, list[Column]] = {}
            for combination, column in columns.items():
                parts.setdefault(combination & ~field, []).append(column)
            factors = [factor for factor in factors if not factor.scope & field]
            factors.append(_Factor(scope & ~field, _rescaled({c: _sum(part) for c, part in parts.items()})))
            del hidden[field]
            hidden |= {other: neighbours(other) for other in hidden if other & scope}
        return factors

    def _product(self, factors: Sequence[_Factor]) -> _Factor:
        scope, columns = factors[0]
        for count, (other_scope, other) in enumerate(factors[1:], 1):
            columns = {
                c: list(map(mul, columns[c & scope], other[c & other_scope]))
                for c in self._combinations_of(scope | other_scope)
            }
            scope |= other_scope
            if count % _PRODUCTS_PER_RESCALE == 0:
                columns = _rescaled(columns)
        return _Factor(scope, columns)


def _sum(columns: Iterable[Column]) -> Column:
    return list(map(sum, zip(*columns)))


def _rescaled(columns: dict[int, Column]) -> dict[int, Column]:
    """Only ratios matter, so scale a factor up before a long product of likelihoods underflows."""
    totals = [total + (total == 0) for total in _sum(columns.values())]
    return {combination: list(map(truediv, column, totals)) for combination, column in columns.items()}
