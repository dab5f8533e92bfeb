"""What goes around a tree: a margin, the title and summary above, and notes and a legend below."""

from collections.abc import Iterator, Sequence

from dtree.drawing.layout import SPACE, Layout, block_height, lines_width
from dtree.drawing.measure import one_line, text_width, wrap
from dtree.drawing.paint import clip_marks, looks_of, node_shape, paint, stacked
from dtree.drawing.scene import Item, Line, Role, Scene, Shape, Text
from dtree.drawing.sketch import Sketch
from dtree.drawing.theme import Theme

MARGIN = 14.0
_TITLE_SIZE, _SUMMARY_SIZE, _NOTE_SIZE = 15.0, 11.0, 9.5
_NARROWEST_TEXT, _WIDEST_TEXT = 320.0, 900.0


class Flow:
    """Sets paragraphs and scenes one under another."""

    def __init__(self, theme: Theme, width: float) -> None:
        self.theme = theme
        self.measure = min(max(width, _NARROWEST_TEXT), _WIDEST_TEXT)
        self.items: list[Item] = []
        self.width = 0.0
        self.y = MARGIN

    def write(self, text: str, role: Role, gap: float = 0.0) -> None:
        size = {"title": _TITLE_SIZE, "summary": _SUMMARY_SIZE}.get(role, _NOTE_SIZE)
        bold = role == "title"
        if lines := wrap(text, self.measure, size, bold):
            self._advance(gap, lines_width(lines, size, bold), block_height(lines, size))
            colour = self.theme.ink if bold else self.theme.muted
            self.items += stacked(lines, Text("", MARGIN, self.y - 0.3 * size, size, colour, bold, role=role))

    def add(self, scene: Scene, gap: float = 0.0) -> None:
        self._advance(gap, scene.width, scene.height)
        self.items += scene.placed(MARGIN, self.y - scene.height)

    def add_tree(self, layout: Layout, gap: float) -> None:
        tree = paint(layout, corner=(MARGIN, self.y + (gap if self.items else 0)))
        self._advance(gap, tree.width, tree.height)
        self.items += tree.items

    def scene(self, title: str, description: str) -> Scene:
        size = self.width + 2 * MARGIN, self.y + MARGIN
        return Scene(
            *size, self.items, self.theme.background, one_line(title) or "Decision tree", description
        )

    def _advance(self, gap: float, width: float, height: float) -> None:
        self.y += height + (gap if self.items else 0)
        self.width = max(self.width, width)


def framed(tree: Scene | Layout, sketch: Sketch) -> Scene:
    flow = Flow(sketch.theme, tree.width)
    flow.write(sketch.title, "title")
    fits = text_width(sketch.summary, _SUMMARY_SIZE) <= flow.measure
    flow.write(sketch.summary if fits else "\n".join(sketch.summary.rsplit(" · ", 1)), "summary", 3)
    if isinstance(tree, Scene):
        flow.add(tree, 12)
    else:
        flow.add_tree(tree, 12)
    if sketch.style.legend:
        flow.add(_legend(sketch, flow.measure), 12)
    flow.write(" ".join(sketch.notes), "note", 8)
    return flow.scene(sketch.title, sketch.description)


def in_a_row(scenes: Sequence[Scene], title: str, theme: Theme) -> Scene:
    items: list[Item] = []
    x = -MARGIN
    for scene in scenes:
        items += scene.placed(x, -MARGIN)
        x += scene.width + MARGIN
    row = Scene(x - 2 * MARGIN, max(scene.height for scene in scenes) - 2 * MARGIN, items)
    flow = Flow(theme, row.width)
    flow.write(title, "title")
    flow.add(row, 14)
    description = " ".join(f"{scene.title}: {scene.description}" for scene in scenes)
    return flow.scene(title or ", ".join(scene.title for scene in scenes), description)


def _legend(sketch: Sketch, measure: float) -> Scene:
    items: list[Item] = []
    x, y, width = 0.0, 8.0, 0.0
    for words, symbol, size in _keys(sketch):
        length = size + 5 + text_width(words, _NOTE_SIZE)
        if x and x + length > measure:
            x, y = 0.0, y + 19
        items += (item.transformed(1, x, y) for item in symbol)
        items.append(Text(words, x + size + 5, y + 3.3, _NOTE_SIZE, sketch.theme.muted, role="legend"))
        width = max(width, x + length)
        x += length + 2 * SPACE
    return Scene(width, y + 8, items)


def _keys(sketch: Sketch) -> Iterator[tuple[str, Sequence[Item], float]]:
    """Words, symbol and the symbol's width, for each thing that the diagram has."""
    looks, spots = looks_of(sketch.theme), sketch.spots
    kinds = {spot.kind for spot in spots}
    for kind, words in ("decision", "Decision"), ("chance", "Chance"), ("terminal", "End"):
        if kind in kinds:
            yield words, [node_shape(kind, 7, 0, looks["plain"], "legend")], 14
    look = looks["chosen" if sketch.judged else "plain"]
    if sketch.judged:
        yield "Best policy", [Line(((1, 0), (19, 0)), look.line, look.thickness, "legend")], 20
    if any(spot.clipped for spot in spots):
        line = Line(((0, 0), (20, 0)), looks["faded"].line, looks["faded"].thickness, "legend")
        yield "Rejected", [line, *clip_marks(6, 0, sketch.theme, "legend")], 20
    if any(spot.value for spot in spots):
        yield sketch.measure.capitalize(), [Shape("box", 10, 0, 20, 12, look.box, role="legend")], 20
