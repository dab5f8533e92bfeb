"""The pre-posterior analyses of several tables, side by side."""

from collections.abc import Mapping
from typing import Any

from attrs import frozen

from dtree.analysis.information.appraisal import caveats
from dtree.analysis.information.preposterior import Preposterior, preposterior
from dtree.errors import AnalysisError, located
from dtree.model.model import Problem, as_model
from dtree.model.uncertainty import as_text
from dtree.report.numbers import Money
from dtree.report.result import Result
from dtree.report.sheet import Cell, Sheet, figure


@frozen(eq=False, repr=False)
class Comparison(Result):
    cases: dict[str, Preposterior]

    @property
    def money(self) -> Money:
        return max((case.money for case in self.cases.values()), key=lambda money: money.decimals)

    def answer(self) -> str:
        """Where information is worth the most."""
        money = self.money
        found = [
            (e.evsi, e.name, name) for name, case in self.cases.items() for e in case.experiments.values()
        ]
        if not found:
            name = max(self.cases, key=lambda name: self.cases[name].evpi)
            return f"The EVPI is highest in {name}: {money(self.cases[name].evpi)}."
        evsi, experiment, name = max(found, key=lambda entry: entry[0])
        if not evsi:
            return "No experiment would change a decision in any of these cases."
        return f"The highest EVSI is {money(evsi)}, for {experiment} in {name}."

    def report(self) -> list[str | Sheet]:
        money = self.money.bare
        rows: list[list[Cell]] = []
        for name, case in self.cases.items():
            start: list[Cell] = [name, figure(case.baseline, money), figure(case.evpi, money)]
            for e in case.experiments.values():
                rows.append([*start, e.name, *(figure(x, money) for x in (e.informed, e.evsi, e.net_gain))])
            if not case.experiments:
                rows.append([*start, "", *[figure(None, money)] * 3])
        columns = ["Case", "Baseline", "EVPI", "Experiment", "Informed", "EVSI", "Net gain"]
        notes = dict.fromkeys(note for case in self.cases.values() for note in caveats(case.uninformed))
        return [self.answer(), *notes, Sheet("Cases compared", columns, rows)]

    def record(self) -> dict[str, Any]:
        return {"cases": [{"name": name, **case.record()} for name, case in self.cases.items()]}


def compare(problems: Mapping[str, Problem]) -> Comparison:
    cases = {}
    for name, problem in problems.items():
        with located(as_text(name, "a case's name")):
            cases[name] = preposterior(as_model(problem))
    if not cases:
        raise AnalysisError("there is nothing to compare", "Give a table for each name.")
    if len({case.uninformed.model.unit for case in cases.values()}) > 1:
        raise AnalysisError("the cases have different units", "Give them all the same one.")
    return Comparison(cases)
