"""P(outcome | what has been seen), by variable elimination over the declared uncertainties.

Each uncertainty owns a few bits of an integer, its field. So one integer is a set of uncertainties (a
mask, with whole fields set), and another is evidence (each seen field holds its outcome's number, from 1).
A query answers a whole list of evidence about the same uncertainties at once, so every number below is a
column with one entry for each item of that list.
"""

from collections.abc import Iterable, Sequence
from itertools import repeat
from operator import add, getitem, is_, mul, truediv
from typing import NamedTuple

from dtree.errors import LimitError
from dtree.model.inputs import Inputs
from dtree.model.operations import Value
from dtree.model.uncertainty import Uncertainty

MAX_JOINT_OUTCOMES = 1 << 18
_PRODUCTS_PER_RESCALE = 12

Column = list[Value]
Posterior = tuple[dict[str, Column], Column]


class _Factor(NamedTuple):
    """A column for each combination of outcomes of the unseen uncertainties in `scope`."""

    scope: int
    columns: dict[int, Column]


class _Table(NamedTuple):
    """One uncertainty: P(outcome | parents), by the evidence that holds them all."""

    uncertainty: Uncertainty
    field: int
    family: int
    codes: list[int]
    p: dict[int, Value]


class Network:
    def __init__(self, inputs: Inputs) -> None:
        self.field: dict[Uncertainty, int] = {}
        self.codes: dict[Uncertainty, dict[str, int]] = {}
        self._tables: dict[Uncertainty, _Table] = {}
        self._ending_at: dict[int, _Table] = {}
        self._dependent = 0
        """The uncertainties that have a parent or a child."""
        self._combinations = {0: [0]}
        self._relevant: dict[tuple[int, int], int] = {}
        self._answers: dict[tuple[int, int], tuple[Sequence[int], Posterior]] = {}
        shift = 0
        for uncertainty in inputs.model.uncertainties.values():
            count = len(uncertainty.outcomes)
            field = family = self.field[uncertainty] = (1 << count.bit_length()) - 1 << shift
            codes = self._combinations[field] = [*range(1 << shift, count + 1 << shift, 1 << shift)]
            self.codes[uncertainty] = dict(zip(uncertainty.outcomes, codes))
            parents = []
            for parent in uncertainty.given:
                family |= self.field[parent]
                parents.append(self.codes[parent])
            p = {}
            for key, row in inputs.rows(uncertainty).items():
                given = sum(map(getitem, parents, key))
                for code, chance in zip(codes, row):
                    p[given | code] = chance
            shift += count.bit_length()
            self._tables[uncertainty] = self._ending_at[shift] = _Table(uncertainty, field, family, codes, p)
            self._dependent |= family if parents else 0

    def relevant(self, ahead: int, seen: int) -> int:
        """The part of what was seen that says anything about the uncertainties ahead (d-separation)."""
        if not seen & ~ahead & self._dependent:
            return seen & ahead
        if (ahead, seen) not in self._relevant:
            bearing = ahead
            for uncertainty in self.bearing_on(ahead & self._dependent, seen):
                bearing |= self._tables[uncertainty].family
            self._relevant[ahead, seen] = bearing & seen
        return self._relevant[ahead, seen]

    def posterior(self, uncertainty: Uncertainty, seen: int, evidence: Sequence[int]) -> Posterior:
        """Bayes' rule, P(s | e) = P(s, e) / P(e), for each outcome s; and whether each e is impossible.

        Impossible evidence has no posterior. Even odds stand in, to keep the arithmetic finite.
        """
        # Each action of a decision tends to ask the same question again.
        key = self.field[uncertainty], seen
        if key not in self._answers or self._answers[key][0] != evidence:
            self._answers[key] = evidence, self._infer(uncertainty, seen, evidence)
        return self._answers[key][1]

    def _infer(self, uncertainty: Uncertainty, seen: int, evidence: Sequence[int]) -> Posterior:
        field, codes = self.field[uncertainty], self.codes[uncertainty]
        if field & seen:
            repeats = {s: [float(e & field == code) for e in evidence] for s, code in codes.items()}
            return repeats, [False] * len(evidence)
        factors = [self._factor(other, seen, evidence) for other in self.bearing_on(field, seen)]
        if len(factors) == 1:
            # Its own table is all that bears on it, so there is nothing to revise.
            return dict(zip(codes, factors[0].columns.values())), [False] * len(evidence)
        joint = self._product(self._eliminate(factors, field)).columns
        totals = _sum(joint.values())
        impossible = [total == 0 for total in totals]
        if not all(map(is_, impossible, repeat(False))):
            joint = {code: list(map(add, column, impossible)) for code, column in joint.items()}
            totals = _sum(joint.values())
        return {s: list(map(truediv, joint[code], totals)) for s, code in codes.items()}, impossible

    def bearing_on(self, targets: int, seen: int) -> list[Uncertainty]:
        """The tables that a query needs: ancestors, linked to a target through unseen uncertainties."""
        wanted, waiting = targets | seen, []
        while wanted:
            # Parents have lower fields, so the highest one has no child left to come.
            waiting.append(table := self._ending_at[wanted.bit_length()])
            wanted = (wanted | table.family) ^ table.field
        linked, found = targets & ~seen, []
        while waiting:
            apart = []
            for table in reversed(waiting):
                if table.family & linked:
                    linked |= table.family & ~seen
                    found.append(table.uncertainty)
                else:
                    apart.append(table)
            if len(apart) == len(waiting):
                break
            waiting = apart
        return found

    def _combinations_of(self, scope: int) -> list[int]:
        if scope not in self._combinations:
            found = [0]
            for table in self._tables.values():
                if table.field & scope:
                    if len(found) * len(table.codes) > MAX_JOINT_OUTCOMES:
                        cause = (
                            f"Bayes' rule would need a table of over {MAX_JOINT_OUTCOMES:,} joint outcomes"
                        )
                        raise LimitError(cause, "Let the uncertainties depend on fewer others.")
                    found = [known | code for known in found for code in table.codes]
            self._combinations[scope] = found
        return self._combinations[scope]

    def _factor(self, uncertainty: Uncertainty, seen: int, evidence: Sequence[int]) -> _Factor:
        _, _, family, _, p = self._tables[uncertainty]
        scope, columns = family & ~seen, {}
        for c in self._combinations_of(scope):
            columns[c] = [p[e & family | c] for e in evidence] if family & seen else [p[c]] * len(evidence)
        return _Factor(scope, columns)

    def _eliminate(self, factors: list[_Factor], keep: int) -> list[_Factor]:
        """Sum out all but `keep`, each time the uncertainty that makes the smallest table."""

        def neighbours(field: int) -> int:
            found = 0
            for scope, _ in factors:
                if scope & field:
                    found |= scope
            return found

        if not (unwanted := neighbours(-1) & ~keep):
            return factors
        hidden = {field: neighbours(field) for field in self.field.values() if field & unwanted}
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
    total, *others = columns
    for column in others:
        total = list(map(add, total, column))
    return total


def _rescaled(columns: dict[int, Column]) -> dict[int, Column]:
    """Only ratios matter, so scale a factor up before a long product of likelihoods underflows."""
    totals = [total + (total == 0) for total in _sum(columns.values())]
    return {combination: list(map(truediv, column, totals)) for combination, column in columns.items()}
