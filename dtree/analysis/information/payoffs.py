"""A payoff table's numbers, and its regrets: how far each action falls short of the best in each state."""

from collections.abc import Mapping
from functools import cached_property

from attrs import frozen

from dtree.analysis.information.appraisal import difference
from dtree.errors import located
from dtree.model.inputs import Inputs
from dtree.model.table import Table
from dtree.report.numbers import Money
from dtree.report.sheet import Cell, Sheet, figure

Rows = dict[str, dict[str, float]]
Columns = Mapping[str, Mapping[str, Cell]]
"""Further columns of a sheet, by heading and then by action."""


@frozen(eq=False)
class Payoffs:
    states: tuple[str, ...]
    rows: Rows
    sign: int
    unit: str

    @cached_property
    def regrets(self) -> Rows:
        sign, rows = self.sign, self.rows
        best = {state: max(sign * row[state] for row in rows.values()) for state in self.states}
        return {a: {s: difference(best[s], sign * x) for s, x in row.items()} for a, row in rows.items()}

    def sheet(self, columns: Columns) -> Sheet:
        return self._sheet("Payoffs" if self.sign > 0 else "Costs", self.rows, columns)

    def regret_sheet(self, columns: Columns) -> Sheet:
        return self._sheet("Regrets", self.regrets, columns)

    def _sheet(self, title: str, cells: Rows, columns: Columns) -> Sheet:
        money = Money.fitting((x for row in cells.values() for x in row.values()), self.unit).bare
        rows: list[list[Cell]] = [
            [action, *(figure(x, money) for x in row.values()), *(more[action] for more in columns.values())]
            for action, row in cells.items()
        ]
        return Sheet(title, ["Action", *self.states, *columns], rows)


def evaluate_table(table: Table, inputs: Inputs) -> Payoffs:
    states = table.states
    rows: Rows = {action: {} for action in table.payoffs}
    for action, row in table.payoffs.items():
        for state in states:
            with located("table", action, state):
                rows[action][state] = inputs.amount(row[state])
    return Payoffs(states, rows, inputs.model.sign, inputs.model.unit)


def largest_payoff(inputs: Inputs) -> float:
    """The size of the largest cash flow anywhere in the model."""
    return float(max((abs(x) for node in inputs.model.forks for x in inputs.payoffs(node)), default=0))
