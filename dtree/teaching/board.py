"""A tree on the board: laid out once, cut into parts if it is too big, and revealed layer by layer."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cache
from itertools import count
from typing import Any, TypeAlias

from attrs import evolve, frozen

from dtree.analysis.solution import Solution
from dtree.drawing.layout import LABEL_SIZE, Layout, lay_out
from dtree.drawing.measure import text_width
from dtree.drawing.paint import Emphasis, paint
from dtree.drawing.scene import Item, Line, Shape, Text
from dtree.drawing.sketch import Sketch, sketch
from dtree.drawing.spots import Spot
from dtree.drawing.theme import Theme
from dtree.errors import LimitError, shorten
from dtree.report.numbers import Money
from dtree.teaching.blocks import Box, highlight
from dtree.teaching.slide import SMALLEST_TEXT

SKELETON = frozenset({"branch", "policy", "node", "fold", "name", "label"})
PAYOFFS = SKELETON | {"cash_flow", "total"}
GIVEN = PAYOFFS | {"probability"}
SOLVED = GIVEN | {"value", "value_box", "clip"}

Scales: TypeAlias = tuple[float, float]
"""The least and the most that a tree may be enlarged."""
ON_SLIDES: Scales = (SMALLEST_TEXT + 0.001) / LABEL_SIZE, 21 / LABEL_SIZE
Marks: TypeAlias = Collection[tuple[Spot, str]]
"""The spots and roles of the items to highlight."""

_MOST_SPREAD = 0.6
_SEQUEL = "→ part {}"


def drawn(solution: Solution, theme: Theme, **options: Any) -> Sketch:
    """The lesson's own style, whatever the model asks of its diagrams: no layer may be hidden or folded."""
    model = solution.model
    unit = f" ({shorten(model.unit, 16)})" if model.unit and not Money(model.unit).bare.unit else ""
    heading = {"headings": [("Payoff" if model.sign > 0 else "Cost") + unit]} if unit else {}
    defaults = dict.fromkeys(model.diagram) | {"compact": True, "theme": theme, "wrap": 24}
    found = sketch(solution, defaults | heading | options)
    for spot in found.spots:
        spot.label, spot.name = shorten(spot.label), shorten(spot.name)
    return found


@frozen(eq=False)
class Part:
    """A tree, or a piece of one, in its place on the page."""

    layout: Layout
    box: Box
    scale: float
    name: str = ""
    """Such as "2.1", for the first piece that part 2 folds. The overview has none."""

    @property
    def spots(self) -> list[Spot]:
        return list(self.layout.sketch.spots)

    def moved(self, room: Box, largest: float) -> "Part":
        """In the middle of the room, and as large as that allows."""
        width, height = self.box.width / self.scale, self.box.height / self.scale
        scale = min(room.width / width, room.height / height, largest)
        corner = room.x + (room.width - scale * width) / 2, room.y + (room.height - scale * height) / 2
        return evolve(self, box=Box(*corner, scale * width, scale * height), scale=scale)

    def spread(self, room: Box) -> "Part":
        """With its rows further apart, where the room is taller than the tree."""
        layout = self.layout
        extra = min(0.94 * room.height - self.box.height, _MOST_SPREAD * self.scale * layout.height)
        if extra <= 0:
            return self
        stretch = 1 + extra / self.scale / layout.height
        places = {spot: evolve(place, y=stretch * place.y) for spot, place in layout.places.items()}
        box = self.box.inset(top=-extra / 2, bottom=-extra / 2)
        return evolve(self, layout=evolve(layout, places=places, height=stretch * layout.height), box=box)

    def levels(self) -> list[list[Spot]]:
        """The nodes to work out, from right to left: those of one kind in each column, from the top."""
        found: dict[tuple[int, str], list[Spot]] = {}
        for spot in self.spots:
            if spot.children and spot.value:
                found.setdefault((-self.layout.places[spot].column, spot.kind), []).append(spot)
        return [found[key] for key in sorted(found)]

    def items(
        self,
        roles: Collection[str],
        *,
        keep: Callable[[Item], bool] = lambda _: True,
        emphasis: Callable[[Spot], Emphasis] | None = lambda _: "plain",
        marks: Marks = (),
    ) -> list[Item]:
        """An `emphasis` of None sets the best policy in bold."""
        colour = highlight(self.layout.sketch.theme)
        behind: list[Item] = []
        items: list[Item] = []
        for item in map(self._with_its_column, paint(self.layout, emphasis).items):
            if item.role not in roles or not keep(item):
                continue
            if isinstance(item, Shape) and item.role == "value_box" and (item.spot, "value") in marks:
                item = item._replace(fill=colour)
            elif (item.spot, item.role) in marks and item.role != "value":
                behind.append(_glow(item, colour))
            items.append(item)
        return [item.transformed(self.scale, self.box.x, self.box.y) for item in behind + items]

    def _with_its_column(self, item: Item) -> Item:
        """A heading at the right comes and goes with the figures under it."""
        if item.role != "heading":
            return item
        right = item.points[-1][0] if isinstance(item, Line) else item.x
        return item._replace(role="total" if right <= self.layout.totals_end else "path_probability")


def _glow(item: Item, colour: str) -> Item:
    if isinstance(item, Line):
        return item._replace(colour=colour, thickness=4.5, role="note")
    if isinstance(item, Shape):
        return Shape(item.form, item.x, item.y, item.width + 6, item.height + 6, colour)
    assert isinstance(item, Text)
    width = text_width(item.text, item.size, item.bold)
    x = item.x + width * {"start": 0.5, "middle": 0, "end": -0.5}[item.anchor]
    return Shape("box", x, item.y - 0.35 * item.size, width + 5, 1.1 * item.size, colour)


def whole(tree: Sketch, room: Box, scales: Scales = ON_SLIDES) -> Part | None:
    """None if the tree would be too small to read."""
    layout = lay_out(tree)
    if scales[0] * layout.width > room.width or scales[0] * layout.height > room.height:
        return None
    scene = paint(layout)
    part = Part(layout, Box(0, 0, scene.width, scene.height), 1).moved(room, scales[1])
    return part if part.scale >= scales[0] else None


def outline(tree: Sketch, room: Box, sequel: Callable[[Spot], str]) -> Part:
    """As many levels as fit. `sequel` says what lies behind a folded node."""
    return (whole(tree, room) or _upper_levels(tree, tree.spots[0], room, ON_SLIDES, sequel, ())).spread(room)


def cut(tree: Sketch, room: Box, scales: Scales = ON_SLIDES) -> list[Part]:
    """The whole tree if it fits. If not, an overview, and then its parts in reading order."""
    if part := whole(tree, room, scales):
        return [part]
    for spot in tree.spots:
        spot.path_probability = ""

    def sequel(_: Spot) -> str:
        return _SEQUEL.format("99.99")

    @cache
    def alone(spot: Spot) -> Part | None:
        return whole(_excerpt(tree, spot, lambda _: False, sequel), room, scales)

    def largest_that_fit(start: Spot) -> Iterator[Spot]:
        waiting = [*start.children]
        while waiting:
            if (spot := waiting.pop()).children and alone(spot):
                yield spot
            else:
                waiting += spot.children

    originals = {spot.position: spot for spot in tree.spots}
    parts: list[Part] = []
    counters: dict[str, Iterator[int]] = defaultdict(lambda: count(1))
    waiting = [(tree.spots[0], "")]
    while waiting:
        start, name = waiting.pop()
        part = alone(start) or _upper_levels(tree, start, room, scales, sequel, {*largest_that_fit(start)})
        parts.append(evolve(part, name=name))
        folded = [spot for spot in part.spots if spot.folded]
        # Two levels of numbers are all that the layout has left room for, so deeper parts count on.
        stem = name.partition(".")[0]
        names = [f"{stem}.{next(counters[stem])}".lstrip(".") for _ in folded]
        for spot, later in zip(folded, names):
            spot.sequel = _SEQUEL.format(later)
        waiting += reversed([(originals[spot.position], later) for spot, later in zip(folded, names)])
    return parts


def _upper_levels(
    tree: Sketch,
    start: Spot,
    room: Box,
    scales: Scales,
    sequel: Callable[[Spot], str],
    folded: Collection[Spot],
) -> Part:
    found = None
    for depth in range(start.depth + 1, max(spot.depth for spot in tree.spots) + 1):
        excerpt = _excerpt(tree, start, lambda s, depth=depth: s.depth >= depth or s in folded, sequel)  # type: ignore[misc]
        deeper = whole(excerpt, room, scales)
        if not deeper:
            found = found or whole(_dense(excerpt), room, scales)
            break
        found = deeper
    if found is None:
        cause = f"this node and its {len(start.children):,} branches do not fit on a page at a readable size"
        hint = "Merge some of the branches, or shorten their labels."
        raise LimitError(cause, hint, [*start.position.path, start.position.name])
    return found


def _dense(excerpt: Sketch) -> Sketch:
    """Folded nodes give their values in the column at the right, which takes half the height of a box."""
    for spot in excerpt.spots:
        if spot.folded:
            spot.total, spot.value = spot.value, ""
    return evolve(excerpt, headings=("Value", excerpt.headings[1]))


def _excerpt(
    tree: Sketch, start: Spot, folds: Callable[[Spot], bool], sequel: Callable[[Spot], str]
) -> Sketch:
    """Copies of the spots from `start` on. They keep the figures of the whole tree, so all parts agree."""
    root = evolve(start, parent=None, depth=0, children=[], label="", cash_flow="", clipped=False)
    root.probability = "" if start.parent else start.probability
    spots, waiting = [], [(start, root)]
    while waiting:
        spot, copy = waiting.pop()
        spots.append(copy)
        if spot.children and spot is not start and folds(spot):
            copy.folded, copy.sequel = True, sequel(spot)
        else:
            copy.children = [evolve(c, parent=copy, depth=copy.depth + 1, children=[]) for c in spot.children]
            waiting += reversed([*zip(spot.children, copy.children)])
    return evolve(tree, spots=spots)
