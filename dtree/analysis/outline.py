"""A solution in words, and as an indented outline."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from dtree.analysis.position import Position
from dtree.analysis.solution import Solution
from dtree.errors import LimitError, shorten
from dtree.model.census import sizes_below
from dtree.model.nodes import Fork, branch_name
from dtree.report.numbers import Money, format_probability
from dtree.report.text import aligned, listed, printable

MAX_RECORDED_PATHS = 1_000_000
_MOST_CHOICES = 20
_MOST_LINES = 150
_DEEPEST = 16
_RECORDED = (
    "label", "kind", "name", "probability", "payoff", "total", "value", "clipped", "on_policy",
    "path_probability",
)  # fmt: skip
_MARKS = {"decision": "□", "chance": "○", "terminal": "◁"}


def label_of(position: Position) -> str:
    """A branch's label, or its number where it has none."""
    return shorten(branch_name(position.label, position.index)).strip()


def choice_in_words(decision: Position) -> str:
    chosen = [label_of(child) for child in decision.children if not child.clipped]
    return chosen[0] if len(chosen) == 1 else f"{' or '.join(chosen)} (a tie)"


def policy_in_words(solution: Solution, most: int = _MOST_CHOICES) -> list[str]:
    """One sentence for each of the first `most` decisions that the best policy can reach."""
    sentences: list[str] = []
    for decision in islice(solution.decisions(), most + 1):
        conditions = list(_conditions(decision))[::-1]
        if len(conditions) > 5:
            conditions[1:-3] = ["..."]
        opening = f"If {' and '.join(conditions)}, choose" if conditions else "Choose"
        if sentences and not conditions:
            opening = "Then choose"
        sentences.append(f"{opening} {choice_in_words(decision)}.")
    if len(sentences) > most:
        sentences[most:] = ["More decisions follow."]
    return sentences


def _conditions(position: Position) -> Iterator[str]:
    """The outcomes seen on the way, and any choice among ties, latest first."""
    while (parent := position.parent) is not None:
        if parent.kind == "chance":
            name = shorten(parent.name).strip()
            yield (
                f"{name} is {label_of(position)}"
                if name and name[-1] != "?"
                else f"{name} {label_of(position)}".strip()
            )
        elif len(parent.best) > 1:
            yield f"you chose {label_of(position)}"
        position = parent


def verdict(solution: Solution, money: Money) -> list[str]:
    """The policy and its value, in sentences."""
    lines = [*policy_in_words(solution), f"{solution.measure.capitalize()}: {money(solution.value)}"]
    if solution.model.utility:
        utility = solution.expected_utility
        lines.append(
            f"Mean payoff {money(solution.expected_value)}, risk premium {money(solution.risk_premium)}"
            + ("" if utility is None else f", expected utility {utility:.6g}")
        )
    return lines + held_in_words(solution.held_at_base)


def held_in_words(names: Sequence[str]) -> list[str]:
    """The caveat of any figure that takes these variables' distributions at their base values."""
    sentence = 'Held at base values: {}. To average over the distributions, run "dtree simulate".'
    return [sentence.format(listed(names))] if names else []


def describe(solution: Solution) -> str:
    """The decision in words, then the tree."""
    model = solution.model
    rows, cut = _visible(solution.root)
    amounts = (x for position, _ in rows for x in (position.value, position.payoff))
    money = Money.fitting(amounts, model.unit)
    lines = [model.title, ""] if model.title else []
    lines += verdict(solution, money)
    table = [("", "P", "Cash flow", "Value", "P(path)"), *(_row(*row, money.bare) for row in rows)]
    lines += ["", *aligned(table), "", "□ decision  ○ chance  ◁ end  ▶ best  ✗ clipped"]
    if cut:
        lines.append('The tree goes on past "…". --json lists the policy, and -o tree.csv every branch.')
    return "\n".join(map(printable, lines))


def _visible(root: Position) -> tuple[list[tuple[Position, str]], bool]:
    """As many whole levels as fit, in reading order, each with its text; and whether any are left out."""
    depth, count, level = 0, 1, [root]
    while level and depth < _DEEPEST:
        level = [child for position in level for child in position.children]
        count += len(level)
        if count > _MOST_LINES and depth:
            break
        depth += 1
    rows: list[tuple[Position, str]] = []
    cut = False
    waiting = [(root, "", "", 0)]
    while waiting:
        position, lead, indent, deep = waiting.pop()
        hidden = deep == depth and position.kind != "terminal"
        cut |= hidden
        rows.append(
            (position, f"{lead}{_MARKS[position.kind]} {shorten(position.name, 40)}".rstrip() + " …" * hidden)
        )
        for order, child in enumerate([] if hidden else reversed(position.children)):
            mark = "✗" if child.clipped else "▶" if position.kind == "decision" and position.best else "─"
            lead = f"{indent}{'├' if order else '└'}{mark} {shorten(label_of(child), 40)} "
            waiting.append((child, lead, indent + ("│  " if order else "   "), deep + 1))
    return rows, cut


def _row(position: Position, text: str, money: Money) -> Iterable[str]:
    ends = position.kind == "terminal" and position.on_policy
    return (
        text,
        "" if position.probability is None else format_probability(position.probability),
        money(position.payoff) if position.payoff else "",
        "" if position.value is None else money(position.value),
        format_probability(position.path_probability) if ends else "",
    )


def position_records(solution: Solution) -> list[dict[str, Any]]:
    tree = solution.model.tree
    if isinstance(tree, Fork) and sizes_below([tree], terminals_only=True)[tree] > MAX_RECORDED_PATHS:
        hint = "Take part of it with at(...).walk()."
        raise LimitError(f"the tree has more than {MAX_RECORDED_PATHS:,} paths to list", hint)
    rows: dict[Position | None, int] = {}
    records = []
    for row, position in enumerate(solution.root.walk()):
        rows[position] = row
        fields = {key: getattr(position, key) for key in _RECORDED}
        records.append({"id": row, "parent": rows.get(position.parent), **fields})
    return records
