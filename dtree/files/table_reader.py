"""A payoff table, with its likelihood tables, from CSV files and workbooks."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from attrs import evolve

from dtree.errors import DtreeError, FileError, located, quote, suggest
from dtree.files.grid import Cell, Grid, csv_grid, workbook_grids
from dtree.files.source import Source
from dtree.files.table_amounts import Amounts
from dtree.files.table_layout import (
    Layout,
    Line,
    check_labels,
    find_layout,
    numbers_in,
    says_probability,
)
from dtree.model.formula import Amount, evaluate, is_rest
from dtree.model.model import Model
from dtree.model.probability import evaluate_probabilities
from dtree.model.table import Table
from dtree.model.uncertainty import Uncertainty
from dtree.output import FilePath

STATE = "State"
_WORKBOOKS = (".xlsx", ".xlsm")
_RESULT = re.compile(
    r"(emv|evpi|evwpi|eol|expected( monetary)? (value|payoff|profit|cost)|maxim(in|ax))( ?\(.*\))?:?",
    re.IGNORECASE,
)
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)
_EXTREME = re.compile(r"(max(imum)?|min(imum)?|best|worst|highest|lowest)( payoff)?:?", re.IGNORECASE)
_COST = re.compile(r"(cost|fee|price):?", re.IGNORECASE)
_ONLY_SOME = "To leave this sheet out, name those to read with --sheet, the payoff table first."


def read_table(path: FilePath, source: Source, sheets: Sequence[str]) -> Model:
    grids = _grids(path, source)
    first, *further = [_named(name, grids) for name in sheets] or _payoffs_first(grids)
    with _in_sheet(first, grids):
        model = _payoff_model(first, str(path))
    for grid in further:
        if sheets or _may_be_likelihoods(grid, model):
            with _in_sheet(grid, grids, "" if sheets else _ONLY_SOME):
                model = _with_experiment(model, grid, grid.name)
    return model


def add_likelihoods(model: Model, path: FilePath, source: Source) -> Model:
    """Each table in the file becomes an experiment, named after its sheet or, if it is alone, the file."""
    with located(file=str(path)):
        grids = _grids(path, source)
        tables = [grid for grid in grids if _may_be_likelihoods(grid, model)] or grids[:1]
        for grid in tables:
            with _in_sheet(grid, grids):
                model = _with_experiment(model, grid, grid.name if len(tables) > 1 else Path(path).stem)
        return model


def _grids(path: FilePath, source: Source) -> list[Grid]:
    if Path(path).suffix.lower() not in _WORKBOOKS:
        return [csv_grid(source.read_text(path), Path(path).stem)]
    return workbook_grids(source.read_bytes(path)) or [Grid("", [])]


def _named(name: str, grids: Sequence[Grid]) -> Grid:
    for grid in grids:
        if grid.name.casefold() == name.strip().casefold():
            return grid
    raise FileError(f"there is no sheet {quote(name)}", suggest(name, (grid.name for grid in grids)))


@contextmanager
def _in_sheet(grid: Grid, grids: Sequence[Grid], hint: str = "") -> Iterator[None]:
    try:
        yield
    except DtreeError as error:
        error.hint = f"{error.hint} {hint}".strip()
        raise error.within(f"sheet {grid.name}" if len(grids) > 1 else "") from None


def _payoffs_first(grids: Sequence[Grid]) -> list[Grid]:
    """The payoffs are on the first sheet that has a prior or, failing that, a block of numbers."""

    def promise(grid: Grid) -> tuple[bool, bool, bool]:
        numbers = any(map(numbers_in, grid.rows))
        labels = (cell for row in grid.rows if len(row) > 1 for cell in row.values())
        return numbers and any(map(says_probability, labels)), _has_block(grid), numbers

    first = max(grids, key=promise) if grids[1:] else grids[0]
    return [first, *(grid for grid in grids if grid is not first)]


def _has_block(grid: Grid) -> bool:
    return sum(numbers_in(row) > 1 for row in grid.rows) > 1


def _may_be_likelihoods(grid: Grid, model: Model) -> bool:
    """False for a sheet of notes. One with misspelt states must be refused, not passed over."""
    states = {state.casefold() for state in model.table.states} if model.table else set()
    mentions = any(cell.text.casefold() in states for row in grid.rows for cell in row.values())
    return _has_block(grid) or (mentions and any(map(numbers_in, grid.rows)))


def _payoff_model(grid: Grid, file: str) -> Model:
    layout, prior = _actions_in_rows(find_layout(grid))
    check_labels(layout.heads, "state")
    check_labels([line.label for line in layout.lines], "action")
    lines = [*layout.lines, *([prior] if prior else [])]
    amounts = Amounts([cell for line in lines for cell in line.cells], grid)
    states = [head.text for head in layout.heads]
    payoffs = {label.text: [amounts.of(cell, "payoff") for cell in cells] for label, cells in layout.lines}
    _check_actions(layout, [[evaluate(x, {}) for x in row] for row in payoffs.values()], bool(prior))
    state = Uncertainty(STATE, _probabilities(prior, layout.heads, amounts)) if prior else STATE
    table = Table(state, {action: dict(zip(states, row)) for action, row in payoffs.items()})
    return Model(table, title=layout.title, unit=amounts.unit, file=file)


def _actions_in_rows(layout: Layout) -> tuple[Layout, Line | None]:
    """The payoffs alone, and the probabilities. Results that the sheet has worked out are left behind."""
    labels = [*layout.heads, *(line.label for line in layout.lines)]
    found = [label for label in labels if says_probability(label)]
    # Beside a row called "Probability", P is just a name.
    found = [label for label in found if len(label.text) > 1] or found
    if len(found) > 1:
        cause = (
            f"{quote(found[1].text)} and {quote(found[0].text)} in {found[0].place} both head probabilities"
        )
        raise FileError(cause, "Keep one set, and put likelihoods on a sheet of their own.", [found[1].place])
    layout = layout.without(label for label in labels if _RESULT.fullmatch(label.text))
    if not found:
        return layout, None
    if found[0] in layout.heads:
        layout = layout.turned()
    # Totals and remarks are no states. If a real one goes with them, the probabilities will not add up.
    layout = layout.without(
        head
        for head, cells in layout.turned().lines
        if _TOTAL.fullmatch(head.text)
        or head.text == "EV"
        or (any(cell.text for cell in cells) and not any(cell.is_number for cell in cells))
    )
    check_labels(layout.heads, "state")
    return layout.without(found), next(line for line in layout.lines if line.label in found)


def _check_actions(layout: Layout, payoffs: Sequence[Sequence[float]], has_prior: bool) -> None:
    """Refuse a line that would pass for an action or a state, but is likely to be something else."""
    extremes = [[pick(column) for column in zip(*payoffs)] for pick in (max, min)]
    sums = [label for label in [*layout.heads, *(a for a, _ in layout.lines)] if _TOTAL.fullmatch(label.text)]
    for (label, _), row in zip(layout.lines, payoffs):
        if _EXTREME.fullmatch(label.text) and row in extremes and len(payoffs) > 2:
            sums.append(label)
    for label in sums:
        hint = "Delete it or, if it is an action or a state, give it a longer name."
        raise FileError(f"{quote(label.text)} seems to sum up the other payoffs", hint, [label.place])
    if not has_prior and any(abs(x) > 1 for row in payoffs for x in row):
        labels = [*(line.label for line in layout.lines), *layout.heads]
        for label, line in zip(labels, [*payoffs, *zip(*payoffs)]):
            if all(0 < x < 1 for x in line) and abs(sum(line) - 1) < 0.011:
                cause = f"the payoffs of {quote(label.text)} look like probabilities"
                hint = 'If they are, label them "Probability". If not, add a row with that label.'
                raise FileError(cause, hint, [label.place])


def _probabilities(line: Line, outcomes: Sequence[Cell], amounts: Amounts) -> dict[str, Amount]:
    stated = [amounts.probability(cell) for cell in line.cells]
    # Under a heading in %, 25 is a quarter. But a workbook's cell that shows 25% holds 0.25 already.
    if "%" in line.label.text and _total(stated) > 1.5:
        stated = [amounts.probability(cell, in_percent=True) for cell in line.cells]
    try:
        evaluate_probabilities([cell.place for cell in line.cells], stated, {})
    except DtreeError as error:
        error.place = error.place or (f"{line.cells[0].place} to {line.cells[-1].place.split()[1]}",)
        raise
    return {outcome.text: p for outcome, p in zip(outcomes, stated)}


def _total(stated: Sequence[Amount]) -> float:
    return float(sum(evaluate(p, {}) for p in stated if not is_rest(p)))


def _with_experiment(model: Model, grid: Grid, name: str) -> Model:
    table = model.table
    if table is None or not isinstance(state := table.state, Uncertainty):
        hint = 'Give the payoff table a row labelled "Probability".'
        raise FileError("a table of likelihoods needs a payoff table with a prior", hint)
    if name in model.uncertainties:
        raise FileError(f"the name {quote(name)} is taken", "Rename this sheet or file.")
    costs = [row for row in grid.rows if len(row) == 2 and _COST.fullmatch(row[min(row)].text)]
    if len(costs) > 1:
        raise FileError("the cost is given twice", "Keep one.", [costs[1][min(costs[1])].place])
    fees = [row[max(row)] for row in costs]
    layout = find_layout(grid._replace(rows=[row for row in grid.rows if row not in costs]))
    labels = [*layout.heads, *(line.label for line in layout.lines)]
    layout = layout.without(label for label in labels if _TOTAL.fullmatch(label.text))
    amounts = Amounts([*(cell for line in layout.lines for cell in line.cells), *fees], grid)
    amounts.unit = model.unit if len(model.unit) == 1 else ""
    result = Uncertainty(name, _likelihoods(layout, state, amounts), given=state)
    cost = amounts.of(fees[0], "cost") if fees else 0
    if evaluate(cost, {}) < 0:
        raise FileError(f"the cost is {quote(cost)}", "Write a cost as a positive number.", [fees[0].place])
    return evolve(model, tree=evolve(table, experiments={**table.experiments, result: cost}))


def _likelihoods(layout: Layout, state: Uncertainty, amounts: Amounts) -> dict[str, dict[str, Amount]]:
    """P(result | state). The states may run either way; where the results share their names, sums tell."""
    states = {outcome.casefold(): outcome for outcome in state.outcomes}
    ways = [layout, layout.turned()]
    matches = [sum(line.label.text.casefold() in states for line in way.lines) for way in ways]
    readings, faults = [], []
    for way, count in zip(ways, matches):
        if count == max(matches):
            try:
                readings.append(_rows(way, states, amounts))
            except DtreeError as fault:
                faults.append(fault)
    if not readings:
        raise faults[0]
    first, last = (
        {(s, r.casefold()): p for s in t for r, p in t[s].items()} for t in (readings[0], readings[-1])
    )
    if first != last:
        hint = 'Give the results names of their own, such as "Says good".'
        cause = "rows and columns both name the states and add up to 1, so either could be the results"
        raise FileError(cause, hint, [layout.heads[0].place])
    return readings[0]


def _rows(layout: Layout, states: dict[str, str], amounts: Amounts) -> dict[str, dict[str, Amount]]:
    check_labels(layout.heads, "result")
    check_labels([evolve(label, value=label.text.casefold()) for label, _ in layout.lines], "state")
    for label, _ in layout.lines:
        if label.text.casefold() not in states:
            cause = f"{quote(label.text)} is not a state of the payoff table"
            raise FileError(cause, suggest(label.text, states.values()), [label.place])
    rows = {}
    for line in layout.lines:
        try:
            rows[states[line.label.text.casefold()]] = _probabilities(line, layout.heads, amounts)
        except DtreeError as error:
            error.hint = f"Each state needs the probability of each result, given that state. {error.hint}"
            raise
    for state in states.values():
        if state not in rows:
            raise FileError(f"the state {quote(state)} has no likelihoods", "Add them.")
    return rows
