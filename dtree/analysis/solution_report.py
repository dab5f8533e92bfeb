"""A solution as a report to save: the decision in words, and one row for each branch of the tree."""

from typing import Any

from attrs import frozen

from dtree.analysis.outline import position_records, verdict
from dtree.analysis.solution import Solution
from dtree.report.numbers import Money, format_probability
from dtree.report.result import Result
from dtree.report.sheet import Cell, Sheet, figure

_COLUMNS = ("Row", "After row", "Branch", "Leads to", "P", "Cash flow", "Value", "P(path)", "Policy")


@frozen(eq=False, repr=False)
class SolutionReport(Result):
    solution: Solution

    def report(self) -> list[str | Sheet]:
        records = position_records(self.solution)
        amounts = (record[key] for record in records for key in ("value", "payoff"))
        money = Money.fitting(amounts, self.solution.model.unit)
        rows = [_row(record, money.bare) for record in records]
        return [*verdict(self.solution, money), Sheet(self.solution.model.title, _COLUMNS, rows)]

    def record(self) -> dict[str, Any]:
        return self.solution.record()

    def __str__(self) -> str:
        return str(self.solution)


def _row(record: dict[str, Any], money: Money) -> list[Cell]:
    return [
        str(record["id"] + 1),
        "" if record["parent"] is None else str(record["parent"] + 1),
        record["label"],
        f"{record['kind']} {record['name']}".strip(),
        figure(record["probability"], format_probability),
        figure(record["payoff"], money),
        figure(record["value"], money),
        figure(record["path_probability"], format_probability),
        "clipped" if record["clipped"] else "best" if record["on_policy"] else "",
    ]
