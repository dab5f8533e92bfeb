"""Places a sketch's spots, in linear time. It yields coordinates and draws nothing.

Every subtree gets a horizontal band of its own, tall enough for the text on the branch that leads to it, and
every column is wide enough for the text that ends in it. So no text can meet other text, or a line.

        label            name
      /----------------------[]
     /  0.25  +$40    (value)
    ()
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from operator import attrgetter

from attrs import define, frozen

from dtree.drawing.measure import headroom, text_width, wrap
from dtree.drawing.sketch import Sketch
from dtree.drawing.spots import Spot

LABEL_SIZE = 11.0
LEADING = 1.2
RADIUS = 7.0
"""Of a node."""
RISE, DROP = 4.5, 12.0
"""From a branch to the baselines of the text above and below it."""
BOX_PADDING, BOX_TOP, BOX_HEIGHT = 3.5, 3.5, 14.0
SPACE = 7.0
"""Between two texts on one line."""
NODE_GAP = RADIUS + 3
"""From the centre of a node to the end of its name and its value."""
FOLD_WIDTH = RADIUS + 19
_ZEROS = str.maketrans("123456789", "0" * 9)
"""Digits are all equally wide, so a few patterns stand for any number of amounts."""


@define(eq=False)
class Place:
    column: int
    label: tuple[str, ...] = ()
    name: tuple[str, ...] = ()
    above: float = 0.0
    """How far the subtree's band reaches above the spot's branch."""
    below: float = 0.0
    own: float = 0.0
    """The height of the band without the subtree."""
    y: float = 0.0
    tab: float = 0.0
    """Where a compact branch's numbers start, after its label. The outcomes of one node share it."""


@define(eq=False)
class Column:
    """Nodes stand at `x`. Their branches fan out for the length `fan`, and text starts `indent` later."""

    x: float = 0.0
    fan: float = 0.0
    indent: float = 4.0
    probability_width: float = 0.0
    heading: tuple[str, ...] = ()


STEM = Column(indent=0.0)
"""Where the line to the first node starts."""


@frozen(eq=False, repr=False)
class Layout:
    """Coordinates count from the top left of the tree itself, without headings or title."""

    sketch: Sketch
    places: dict[Spot, Place]
    columns: list[Column]
    """The last one holds the terminals."""
    totals_end: float
    width: float
    height: float
    number_size: float


def number_size(sketch: Sketch) -> float:
    return LABEL_SIZE if sketch.style.compact else 10.0


def lay_out(sketch: Sketch) -> Layout:
    spots, size = sketch.spots, number_size(sketch)
    forks = [spot for spot in spots if spot.kind != "terminal"]
    at, headed = {spot: spot.depth for spot in forks}, False
    if sketch.style.names == "auto":
        names = {spot: (spot.kind, spot.position.name) for spot in forks}
        staged = _stages(names) or at
        if _one_name_each(staged, names):
            at, headed = staged, True
        elif not (headed := _one_name_each(at, names)):
            at = staged
    last = max(at.values(), default=-1) + 1
    columns = [Column() for _ in range(last + 1)]
    longest = sketch.style.wrap * LABEL_SIZE / 2
    labels = {label: wrap(label, longest, LABEL_SIZE) for label in {spot.label for spot in spots}}
    places = {spot: Place(at.get(spot, last), labels[spot.label]) for spot in spots}
    if headed:
        for column, name in {column: spot.name for spot, column in at.items()}.items():
            columns[column].heading = wrap(name, longest, size, True)
    else:
        for spot in forks:
            places[spot].name = wrap(spot.name, 0.7 * longest, size, True)
    _stack(sketch, places, columns)
    _spread(sketch, places, columns)
    right = columns[-1].x + RADIUS
    ends = []
    for heading, key in zip(sketch.headings, ("total", "path_probability")):
        if texts := set(map(attrgetter(key), spots)) - {""}:
            patterns = set("\n".join(texts).translate(_ZEROS).split("\n"))
            widest = max(text_width(pattern, LABEL_SIZE, True) for pattern in patterns)
            right += 1.5 * SPACE + max(widest, text_width(heading, size, True))
        ends.append(right)
    root = places[spots[0]]
    return Layout(sketch, places, columns, ends[0], right, root.above + root.below, size)


def _one_name_each(columns: dict[Spot, int], names: dict[Spot, tuple[str, str]]) -> bool:
    """Whether all the nodes of each column have the same name, which can then head it."""
    return len(set(zip(columns.values(), names.values()))) == len(set(columns.values()))


def _stages(names: dict[Spot, tuple[str, str]]) -> dict[Spot, int] | None:
    """Columns that line up nodes of one name even where a path skips a stage, as "no test" skips the result.

    None if names recur along a path, or if this would make the tree much wider.
    """
    earlier: dict[tuple[str, str], set[tuple[str, str]]] = {name: set() for name in names.values()}
    for spot, name in names.items():
        if spot.parent:
            earlier[name].add(names[spot.parent])
    ranks: dict[tuple[str, str], int] = {}
    try:
        for name in TopologicalSorter(earlier).static_order():
            ranks[name] = max((ranks[other] + 1 for other in earlier[name]), default=0)
    except CycleError:
        return None
    if not names or max(ranks.values()) > max(spot.depth for spot in names) + 1:
        return None
    return {spot: ranks[name] for spot, name in names.items()}


@lru_cache(maxsize=4096)
def block_height(lines: tuple[str, ...], size: float) -> float:
    return sum(size * LEADING + 2 * headroom(line, size) for line in lines)


@lru_cache(maxsize=4096)
def _band(
    label: tuple[str, ...], name: tuple[str, ...], numbers: bool, value: bool, terminal: bool, compact: bool
) -> tuple[float, float]:
    """The room above and below a branch that its own text and node need."""
    inline = LABEL_SIZE * LEADING if compact and numbers else 0.0
    text = max(block_height(label, LABEL_SIZE), block_height(name, LABEL_SIZE), inline)
    node = RADIUS + 1 if not terminal else 3.0 if compact and text else RADIUS
    below = BOX_TOP + BOX_HEIGHT if value else DROP + 3 if numbers and not compact else node
    return max(text + RISE - 3, RADIUS + 1), below


def gap_between(upper: Spot, lower: Spot, compact: bool) -> float:
    """Wider between subtrees than between terminals, so that groups stand out."""
    return (1.0 if compact else 5.0) + (3.0 if upper.children or lower.children else 0.0)


def _stack(sketch: Sketch, places: dict[Spot, Place], columns: list[Column]) -> None:
    """Set each `y`: first from the parent, going up the tree, and then from the top."""
    compact = sketch.style.compact
    for spot in reversed(sketch.spots):
        place = places[spot]
        numbers, terminal = bool(spot.probability or spot.cash_flow), spot.kind == "terminal"
        place.above, place.below = _band(
            place.label, place.name, numbers, bool(spot.value), terminal, compact
        )
        place.own = place.above + place.below
        if not spot.children:
            continue
        rows = [places[child] for child in spot.children]
        span = 0.0
        for (upper, lower), (before, row) in zip(pairwise(spot.children), pairwise(rows)):
            row.y = span = span + before.below + gap_between(upper, lower, compact) + row.above
        # A branch that is nearly level looks like a slip, so the node moves in line with the middle one.
        middle, slack = rows[len(rows) // 2].y, span / 5 if len(rows) % 2 else 8.0
        centre = middle if abs(middle - span / 2) <= slack and len(rows) > 2 else span / 2
        for row in rows:
            row.y -= centre
        place.above = max(place.above, centre + rows[0].above)
        place.below = max(place.below, rows[-1].y + rows[-1].below)
        column = columns[place.column]
        column.fan = max(column.fan, fan_for(span, compact))
    places[sketch.spots[0]].y = places[sketch.spots[0]].above
    for spot in sketch.spots:
        for child in spot.children:
            places[child].y += places[spot].y


@lru_cache(maxsize=4096)
def lines_width(lines: tuple[str, ...], size: float, bold: bool = False) -> float:
    return max([text_width(line, size, bold) for line in lines]) if lines else 0.0


def branch_length(sketch: Sketch, spot: Spot, place: Place, origin: Column) -> float:
    """The least distance from the centre of the parent to that of the spot."""
    size, compact = number_size(sketch), sketch.style.compact
    top, bottom = lines_width(place.label, LABEL_SIZE), text_width(spot.probability, size)
    if spot.cash_flow:
        bottom = (bottom and origin.probability_width + SPACE) + text_width(spot.cash_flow, size)
    if compact:
        top, bottom = place.tab + bottom if bottom else top, 0.0
    if place.name:
        top += 2 * SPACE * bool(top) + lines_width(place.name, size, True)
    if spot.value:
        bottom += SPACE * bool(bottom) + text_width(spot.value, size, True) + 2 * BOX_PADDING
    air = 0 if origin is STEM else 2 if compact else 12
    return origin.fan + origin.indent + max(top, bottom, 14.0) + NODE_GAP + air


def fan_for(span: float, compact: bool) -> float:
    """A tall fan is wider, so that its lines stay apart."""
    return max(22.0, min(14 + span / 9, 36.0 if compact else 64.0))


def _set_tabs(places: Sequence[Place], *, aligned: bool) -> None:
    widths = [lines_width(place.label, LABEL_SIZE) + SPACE if place.label else 0.0 for place in places]
    for place, width in zip(places, [max(widths)] * len(widths) if aligned else widths):
        place.tab = width


def _spread(sketch: Sketch, places: dict[Spot, Place], columns: list[Column]) -> None:
    """Set each column's `x`, as far left as the text that ends there allows."""
    size, last = number_size(sketch), len(columns) - 1
    parents = [spot for spot in sketch.spots if spot.children]
    for spot in parents:
        column = columns[places[spot].column]
        if spot.kind == "decision":
            column.indent = 17.0 if any(child.clipped for child in spot.children) else column.indent
        else:
            widest = max([text_width(child.probability, size) for child in spot.children])
            column.probability_width = max(column.probability_width, widest)
        if sketch.style.compact:
            _set_tabs([places[child] for child in spot.children], aligned=spot.kind == "chance")

    needs: list[dict[int, float]] = [defaultdict(float) for _ in columns]
    measured = set()
    for spot in parents:
        origin = places[spot].column
        for child in spot.children:
            place = places[child]
            words = place.label, place.tab, place.name, child.probability, child.cash_flow
            figure = child.value and child.value.translate(_ZEROS)
            # Most branches of a large tree differ from some other only in their digits.
            if (key := (origin, place.column, words, figure)) not in measured:
                measured.add(key)
                need = needs[place.column]
                need[origin] = max(need[origin], branch_length(sketch, child, place, columns[origin]))
    for spot in sketch.spots:
        if spot.sequel:
            origin = places[spot].column
            needs[last][origin] = max(needs[last][origin], FOLD_WIDTH + text_width(spot.sequel, size))
    root = places[sketch.spots[0]]
    _set_tabs([root], aligned=False)
    columns[0].x = branch_length(sketch, sketch.spots[0], root, STEM)
    for index in range(1, len(columns)):
        before = columns[index - 1]
        heading = before.x + lines_width(before.heading, size, True) + 3 * SPACE
        columns[index].x = max(
            [heading, *(columns[origin].x + need for origin, need in needs[index].items())]
        )
