"""The amounts in one table. Its cells together settle whether it has decimal points or decimal commas."""

import re
from collections.abc import Sequence

from dtree.errors import DtreeError, FileError, quote
from dtree.files.grid import Cell, Grid
from dtree.files.table_numbers import MARKS
from dtree.model.formula import Amount, evaluate


class Amounts:
    """Reads the numbers of one table, which share a decimal mark and a currency."""

    def __init__(self, cells: Sequence[Cell], grid: Grid) -> None:
        self.mark = _decimal_mark(cells, grid.usual_mark)
        self.unit = ""

    def of(self, cell: Cell, what: str) -> Amount:
        if (number := cell.number) is None:
            raise _not_a_number(cell, what)
        if number.currency and number.currency != (self.unit or number.currency):
            cause = f"{quote(cell.text)} is in {number.currency}, but other amounts are in {self.unit}"
            raise FileError(cause, "Use one currency.", [cell.place])
        self.unit = self.unit or number.currency
        amount = number.readings[self.mark]
        try:
            evaluate(amount, {})
        except DtreeError as error:
            raise error.within(cell.place) from None
        return amount

    def probability(self, cell: Cell, *, in_percent: bool = False) -> Amount:
        if cell.text.lower() == "rest":
            return "rest"
        p, number = self.of(cell, "probability"), cell.number
        return evaluate(p, {}) / 100 if in_percent and number and not number.percent else p


def _not_a_number(cell: Cell, what: str) -> FileError:
    if not cell.text:
        return FileError(
            f"this {what} is empty", "Fill in every cell, with 0 where 0 is meant.", [cell.place]
        )
    hint = "Write a number such as 1200, -3.5, 25%, 1/3, $1,200 or (500)."
    if cell.text.startswith("="):
        hint = "This formula has no saved value. Open the file in a spreadsheet, and save it again."
    elif re.fullmatch(r"\d{4}-\d\d-\d\d|\d\d?-[A-Z][a-z]{2}", cell.text):
        hint = "A spreadsheet turns a typed 1/3 into a date. Type =1/3 there."
    return FileError(f"the {what} {quote(cell.text)} is not a number", hint, [cell.place])


def _decimal_mark(cells: Sequence[Cell], usual: str) -> str:
    """`usual`, if there is one, serves where no cell shows the mark."""
    shown: dict[str, Cell] = {}
    doubtful = []
    for cell in cells:
        readings = cell.number.readings if cell.number else {}
        if len(readings) == 1:
            shown.setdefault(next(iter(readings)), cell)
        elif readings and readings["."] != readings[","]:
            doubtful.append((cell, readings))
    if len(shown) == 2:
        (mark, first), (other, cell) = shown.items()
        cause = f"{quote(cell.text)} needs {MARKS[other]}, but {quote(first.text)} in {first.place}"
        raise FileError(f"{cause} needs {MARKS[mark]}", "Write all numbers in one way.", [cell.place])
    if doubtful and not shown and not usual:
        cell, readings = doubtful[0]
        low, high = sorted(readings.values(), key=lambda reading: abs(float(reading)))
        hint = "Leave out the thousands separator or, if these are decimals, add a 0 to them."
        raise FileError(f"{quote(cell.text)} could be {quote(high)} or {quote(low)}", hint, [cell.place])
    return next(iter(shown), usual or ".")
