"""P(outcome | what has been seen), by variable elimination over the declared uncertainties.

Each uncertainty owns a few bits of an integer, its field. So one integer is a set of uncertainties (a
mask, with whole fields set), and another is evidence (each seen field holds its outcome's number, from 1).
A query answers a whole list of evidence about the same uncertainties at once, so every number below is a
column with one entry for each item of that list.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from heapq import heappop, heappush
from itertools import repeat
from operator import add, attrgetter, getitem, is_, mul, or_, truediv
from typing import NamedTuple

from attrs import frozen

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


@frozen
class _Table:
    """P(`field` | parents), by the evidence that holds the whole `family`. A field may join several."""

    field: int
    family: int
    p: dict[int, Value]


class Network:
    def __init__(self, inputs: Inputs) -> None:
        self.field: dict[Uncertainty, int] = {}
        self.codes: dict[Uncertainty, dict[str, int]] = {}
        self._ending_at: dict[int, _Table] = {}
        self._products: dict[int, _Table] = {}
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
            self._ending_at[shift] = _Table(field, family, p)
            self._dependent |= family if parents else 0

    def relevant(self, ahead: int, seen: int) -> int:
        """The part of what was seen that says anything about the uncertainties ahead (d-separation)."""
        if not seen & ~ahead & self._dependent:
            return seen & ahead
        if (ahead, seen) not in self._relevant:
            bearing = ahead
            for table in self._bearing_on(ahead & self._dependent, seen):
                bearing |= table.family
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
        tables = self._bearing_on(field, seen)
        if len(tables) == 1:
            # Its own table is all that bears on it, so there is nothing to revise.
            columns = self._factor(tables[0], seen, evidence).columns
            return dict(zip(codes, columns.values())), [False] * len(evidence)
        tables = self._multiplied(sorted(tables, key=attrgetter("field")), seen, len(evidence))
        factors = [self._factor(table, seen, evidence) for table in tables]
        joint = self._product(self._eliminate(factors, field)).columns
        totals = _sum(joint.values())
        impossible = [total == 0.0 for total in totals]
        if not all(map(is_, impossible, repeat(False))):
            joint = {code: list(map(add, column, impossible)) for code, column in joint.items()}
            totals = _sum(joint.values())
        return {s: list(map(truediv, joint[code], totals)) for s, code in codes.items()}, impossible

    def bearing_on(self, targets: int, seen: int) -> list[Uncertainty]:
        """The uncertainties whose tables a query needs, parents first."""
        needed = sum(table.field for table in self._bearing_on(targets, seen))
        return [uncertainty for uncertainty, field in self.field.items() if field & needed]

    def _bearing_on(self, targets: int, seen: int) -> list[_Table]:
        """The tables of ancestors that are linked to a target through unseen uncertainties."""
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
                    found.append(table)
                else:
                    apart.append(table)
            if len(apart) == len(waiting):
                break
            waiting = apart
        return found

    def _fields_in(self, mask: int) -> list[int]:
        fields = []
        while mask:
            fields.append(self._ending_at[mask.bit_length()].field)
            mask ^= fields[-1]
        return fields

    def _combinations_of(self, scope: int) -> list[int]:
        if scope not in self._combinations:
            found = [0]
            for codes in map(self._combinations.__getitem__, self._fields_in(scope)):
                if len(found) * len(codes) > MAX_JOINT_OUTCOMES:
                    cause = f"Bayes' rule would need a table of over {MAX_JOINT_OUTCOMES:,} joint outcomes"
                    raise LimitError(cause, "Let the uncertainties depend on fewer others.")
                found = [known | code for known in found for code in codes]
            self._combinations[scope] = found
        return self._combinations[scope]

    def _multiplied(self, tables: list[_Table], seen: int, count: int) -> list[_Table]:
        """Multiply a prior by the likelihoods of its tests, while that beats reading each `count` times.

        Products are kept, so a query that has seen one more test starts from the one before.
        """
        product, used = tables[0], 1
        for table in tables[1:_PRODUCTS_PER_RESCALE]:
            field, family, p = product.field | table.field, table.family, table.p
            if (added := family & ~product.family) & ~seen:
                break
            if field not in self._products:
                codes = self._combinations_of(added)
                if len(product.p) * len(codes) > 4 * count:
                    break
                joint = {c | code: x * p[c & family | code] for code in codes for c, x in product.p.items()}
                self._products[field] = _Table(field, product.family | family, joint)
            product, used = self._products[field], used + 1
        return [product, *tables[used:]]

    def _factor(self, table: _Table, seen: int, evidence: Sequence[int]) -> _Factor:
        family, p = table.family, table.p
        scope, columns = family & ~seen, {}
        for c in self._combinations_of(scope):
            columns[c] = [p[e & family | c] for e in evidence] if family & seen else [p[c]] * len(evidence)
        return _Factor(scope, columns)

    def _eliminate(self, factors: list[_Factor], keep: int) -> list[_Factor]:
        """Sum out all but `keep`, each time the uncertainty that makes the smallest table."""
        left = dict(enumerate(factors))
        holders: dict[int, set[int]] = {}
        for number, factor in left.items():
            for field in self._fields_in(factor.scope & ~keep):
                holders.setdefault(field, set()).add(number)

        def cost(field: int) -> tuple[int, int]:
            return reduce(or_, [left[number].scope for number in holders[field]]).bit_count(), field

        queue = sorted(map(cost, holders))
        while holders:
            _, field = cheapest = heappop(queue)
            if field not in holders or cost(field) != cheapest:
                continue
            used = holders.pop(field)
            number = min(used)
            left[number] = _summed_out(self._product([*map(left.pop, sorted(used))]), field)
            for other in self._fields_in(left[number].scope & ~keep):
                holders[other] = holders[other] - used | {number}
                heappush(queue, cost(other))
        return [*left.values()]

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


def _summed_out(factor: _Factor, field: int) -> _Factor:
    parts: dict[int, list[Column]] = {}
    for combination, column in factor.columns.items():
        parts.setdefault(combination & ~field, []).append(column)
    return _Factor(factor.scope & ~field, _rescaled({c: _sum(part) for c, part in parts.items()}))


def _sum(columns: Iterable[Column]) -> Column:
    total, *others = columns
    for column in others:
        total = list(map(add, total, column))
    return total


def _rescaled(columns: dict[int, Column]) -> dict[int, Column]:
    """Only ratios matter, so scale a factor up before a long product of likelihoods underflows."""
    totals = [total + (total == 0) for total in _sum(columns.values())]
    return {combination: list(map(truediv, column, totals)) for combination, column in columns.items()}
