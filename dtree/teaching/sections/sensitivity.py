"""How far the inputs can move before the answer does."""

from collections.abc import Iterator, Sequence

import numpy as np

from dtree.analysis.information.revision import revise
from dtree.analysis.what_if.grid import grid
from dtree.analysis.what_if.sweep import Sweep, sweep
from dtree.analysis.what_if.switches import Switch
from dtree.analysis.what_if.tornado import Bar, Tornado, tornado
from dtree.errors import shorten
from dtree.model.distribution import Distribution
from dtree.model.model import with_values
from dtree.model.variables import Range
from dtree.report.numbers import Money, format_probability
from dtree.teaching.case import Case, is_deciding, is_priced
from dtree.teaching.compose import picture
from dtree.teaching.plots import MOST_CURVES, Axis, Curve, Span, bar_chart, line_chart
from dtree.teaching.sections.bayes import focus_of, p_of
from dtree.teaching.slide import Step
from dtree.teaching.words import capital, named, series

_MOST_BARS, _MOST_SWEEPS = 8, 3
_TOO_CLOSE = 0.06
"""Lines that never part by this share of the chart's height are drawn as differences."""
_plain = Money(decimals=0, digits=4)


def sensitivity(case: Case) -> Iterator[Step]:
    names = [name for name, found in case.model.variables.items() if isinstance(found, Range | Distribution)]
    if not is_priced(case.model):
        for name in names[:_MOST_SWEEPS] if case.flips else ():
            yield from _posterior(case, name)
    elif names:
        found = tornado(case.model)
        moving = [bar for bar in found.bars if bar.swing or bar.switches]
        if len(moving) > 1:
            yield _tornado(case, found, moving[:_MOST_BARS])
        moving.sort(key=lambda bar: all(switch.path for switch in bar.switches))
        for number, bar in enumerate(moving[:_MOST_SWEEPS]):
            yield _sweep(case, bar, leading=not number)


def _tornado(case: Case, found: Tornado, bars: list[Bar]) -> Step:
    theme, money, base = case.stage.theme, found.money.bare, found.base.value
    turning = [bar for bar in bars if any(not switch.path for switch in bar.switches)]
    spans = [
        Span(
            f"{shorten(bar.variable, 20)}: {_plain(bar.low)} to {_plain(bar.high)}",
            bar.least,
            bar.most,
            theme.decision if bar in turning else theme.chance,
        )
        for bar in bars
    ]
    remarks = [
        f"Each bar is the {found.base.measure} as one input moves over its range, with the rest held still."
    ]
    if turning:
        remarks.append(
            f"The best first choice changes with {series(bar.variable for bar in turning)} (amber)."
        )
    elif found.base.best:
        remarks.append("None of them changes the best first choice.")
    caption = f"Base case: {found.money(base)}"
    blocks = picture(
        case.stage, lambda room: bar_chart(room, theme, spans, money, base, caption), (), remarks
    )
    notes = " ".join([*remarks, "The widest bars show where a better estimate would matter most."])
    return Step(f"Of the inputs, {found.headline}" if bars[0].swing else found.headline, notes, blocks)


def _sweep(case: Case, bar: Bar, *, leading: bool) -> Step:
    found, model = sweep(case.model, bar.variable), case.model
    switches = [switch for switch in found.switches if not switch.path]
    x, lines, labels = found.curves.x, found.curves.alternatives, found.labels
    measure, reference = capital(found.base.measure), 0 * x
    if not 0 < len(labels) <= MOST_CURVES:
        lines, labels = found.curves.value[None], ("Best policy" * is_deciding(model),)
    elif 0 < np.ptp(lines, axis=0).max() < _TOO_CLOSE * np.ptp(lines):
        measure, reference = f"{measure}, less that of {named(labels[0])}", lines[0]
    curves = [
        Curve(label, [*zip(x.tolist(), (line - reference).tolist())]) for label, line in zip(labels, lines)
    ]
    remarks = [f"The base case has {shorten(bar.variable, 30)} = {_plain(bar.base)}."]
    if len(curves) > 1:
        remarks[0] += f" The {'highest' if model.sign > 0 else 'lowest'} line is the best first choice."
    if 1 < len(switches) < 4:
        stretches = ", ".join(f"{_either(s.before)} up to {_plain(s.at)}" for s in switches)
        remarks.append(f"Take {stretches}, and then {_either(switches[-1].after)}.")
    pins = [*((s.at, _plain(s.at)) for s in switches), (bar.base, "Base")]
    dots = [(s.at, s.value - float(np.interp(s.at, x, reference))) for s in switches]
    axes, theme = (Axis(bar.variable), Axis(measure, model.unit)), case.stage.theme
    blocks = picture(case.stage, lambda room: line_chart(room, theme, curves, axes, pins, dots), (), remarks)
    changes = (f"At {_plain(switch.at)}{switch.change}." for switch in found.switches[:12])
    headline = capital(_finding(found, bar, switches))
    return Step(headline, "\n".join([remarks[0], *changes]), blocks, f"{headline}." * leading)


def _either(labels: Sequence[str]) -> str:
    return series(map(named, labels), "or") if len(labels) < 3 else f"any of {len(labels)} tied choices"


def _finding(found: Sweep, bar: Bar, switches: Sequence[Switch]) -> str:
    """`switches` are those of the first decision."""
    name = shorten(bar.variable, 30)
    if not found.labels:
        money = Money.fitting([bar.least, bar.most], found.model.unit)
        return f"As {name} moves, the {found.base.measure} runs from {money(bar.least)} to {money(bar.most)}"
    if len(switches) == 1:
        before, after = _either(switches[0].before), _either(switches[0].after)
        return f"{before} is best below {name} = {_plain(switches[0].at)}, and {after} above"
    if not switches:
        best = _either(found.best[len(found.best) // 2])
        return f"{best} stays best for {name} from {_plain(bar.low)} to {_plain(bar.high)}"
    stretch = sum(switch.at <= bar.base for switch in switches)
    ends = [bar.low, *(switch.at for switch in switches), bar.high][stretch : stretch + 2]
    best = _either(switches[stretch - 1].after if stretch else switches[0].before)
    return f"{best} is best for {name} from {_plain(ends[0])} to {_plain(ends[1])}"


def _posterior(case: Case, name: str) -> Iterator[Step]:
    flip = case.flips[0]
    (state, result, now), points = focus_of(flip), []
    for x in grid(case.model, name, points=41).tolist():
        revision = revise(with_values(case.model, {name: x}), flip.revision.test, flip.revision.state)
        if after := revision.posterior[result]:
            points.append((x, after[state]))
    if len({y for _, y in points}) < 2:
        return
    base, event = case.solution.rollback.inputs.variables[name], p_of(state, result)
    (first, at_first), (last, at_last) = points[0], points[-1]
    headline = (
        f"As {name} rises, {event} goes from {format_probability(at_first)} to {format_probability(at_last)}"
    )
    remarks = [f"The evidence stays the same, while {name} moves from {_plain(first)} to {_plain(last)}."]
    marks = [(base, f"Base: {_plain(base)}")], [(base, now)] * (first <= base <= last)
    curves, axes = [Curve("", points)], (Axis(name), Axis(event))
    blocks = picture(
        case.stage, lambda room: line_chart(room, case.stage.theme, curves, axes, *marks), (), remarks
    )
    yield Step(headline, f"{remarks[0]} A result means little without its context.", blocks, f"{headline}.")
