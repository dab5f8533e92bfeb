"""Sets an exercise, or its key, on pages."""

import math
from collections.abc import Iterable, Iterator, Sequence

from attrs import evolve

from dtree.drawing.measure import text_width
from dtree.drawing.scene import Item, Line, Scene, Shape, Text
from dtree.drawing.sketch import Sketch
from dtree.drawing.spots import copies_from
from dtree.drawing.theme import PRINT
from dtree.report.sheet import Sheet
from dtree.teaching.blocks import Box, Paragraph, Passage, abridged, grids_for
from dtree.teaching.board import SOLVED, Part, cut, whole
from dtree.teaching.questions import Exercise
from dtree.teaching.words import route

_MARGIN, _SIZE, _GAP, _RULE_PITCH = 42.0, 10.5, 12.0, 22.0
_SIZES = 7.501, 13.0
_BLANK = "\u2007"
"""A space as wide as a digit. A run of them holds a blank's place in the layout."""
_NARROWEST_BLANK = 6
_ROLES = SOLVED | {"path_probability"}


class _Pages:
    """Adds things one under another, and turns the page when it must."""

    def __init__(self, size: tuple[float, float]) -> None:
        self.room = Box(0, 0, *size).inset(_MARGIN, _MARGIN, _MARGIN, _MARGIN + 6)
        self.pages: list[list[Item]] = [[]]
        self.y = self.room.y

    def add(self, items: Iterable[Item], height: float, gap: float = 0.0) -> None:
        """The items count from the top left of their own place."""
        if self.pages[-1]:
            self.y += gap
            if self.y + height > self.room.bottom:
                self.pages.append([])
                self.y = self.room.y
        self.pages[-1] += (item.transformed(1, self.room.x, self.y) for item in items)
        self.y += height

    def passage(self, paragraph: Paragraph, size: float = _SIZE, indent: float = 0) -> Passage:
        return Passage([paragraph], Box(indent, 0, self.room.width - indent, self.room.height), size)

    def write(self, paragraph: Paragraph, size: float = _SIZE, gap: float = 0) -> None:
        passage = self.passage(paragraph, size)
        self.add(passage.items(), passage.height, gap)


def set_out(
    exercise: Exercise, title: str, story: str, size: tuple[float, float], *, key: bool
) -> list[Scene]:
    pages, theme = _Pages(size), PRINT
    width = pages.room.width
    pages.write(Paragraph(abridged(title, width, 17, True, lines=2), theme.ink, True), 17)
    if not key:
        rule = Line(((36, 14), (width / 2, 14)), theme.muted, 0.6)
        pages.add([Text("Name", 0, 13, _SIZE, theme.muted), rule], 16, _GAP)
    if story.strip():
        pages.write(Paragraph(abridged(story, width, _SIZE, lines=30), theme.ink), gap=_GAP)
    _add_tables(pages, exercise.givens)
    questions = [*_questions(pages, exercise, key)]
    _add_tree(pages, exercise, key, sum(height + gap for _, height, gap in questions))
    for row in questions:
        pages.add(*row)
    scenes = []
    for number, items in enumerate(pages.pages, 1):
        folio = f"{abridged(title, width - 90, 8.5)} · page {number} of {len(pages.pages)}"
        foot = Text(folio, size[0] / 2, size[1] - 28, 8.5, theme.muted, anchor="middle")
        scenes.append(Scene(*size, [*items, foot], theme.background, title))
    return scenes


def _questions(pages: _Pages, exercise: Exercise, key: bool) -> Iterator[tuple[Iterable[Item], float, float]]:
    """Rows to add: each question with lines to write on or, in the key, with its answer."""
    for number, (text, answer, lines) in enumerate(exercise.questions, 1):
        question = pages.passage(Paragraph(f"{number}. {text}", PRINT.ink, key))
        places = [question.height + _RULE_PITCH * (n + 1) for n in range(0 if key else lines)]
        rules = (Line(((_GAP, y), (pages.room.width, y)), PRINT.tint(PRINT.muted, 0.5), 0.6) for y in places)
        yield [*question.items(), *rules], max([question.height, *places]), 7 if number > 1 else 1.5 * _GAP
        for line in "\n".join(answer or ["See the tree."]).split("\n") if key else ():
            passage = pages.passage(Paragraph(line, PRINT.policy), indent=_GAP)
            yield passage.items(), passage.height, 2


def _add_tables(pages: _Pages, sheets: Sequence[Sheet]) -> None:
    """Side by side where they fit."""
    room, x = pages.room._replace(x=0, y=0), 0.0
    row: list[Item] = []
    height = 0.0
    for sheet in sheets:
        for grid in grids_for(sheet, room.inset(top=16), (9.5, 8.0), PRINT, airy=False):
            title = abridged(sheet.title, room.width, 9.5, True)
            width = max(grid.box.width, text_width(title, 9.5, True))
            if row and x + width > room.width:
                pages.add(row, height, _GAP)
                row, height, x = [], 0.0, 0.0
            row += [Text(title, x, 10, 9.5, PRINT.ink, True), *evolve(grid, x=x, y=16).items()]
            x, height = x + width + 2 * _GAP, max(height, 16 + grid.box.height)
    if row:
        pages.add(row, height, _GAP)


def _add_tree(pages: _Pages, exercise: Exercise, key: bool, following: float) -> None:
    """With narrower blanks if that keeps it whole, and smaller if that keeps what is `following` with it."""
    room = pages.room._replace(x=0, y=0).inset(bottom=20)
    trees = [_copy(exercise, key, widest) for widest in (math.inf, _NARROWEST_BLANK)]
    tree = next((tree for tree in trees if whole(tree, room, _SIZES)), trees[0])
    rest = room._replace(height=pages.room.bottom - pages.y - following - 1.5 * _GAP - 1)
    snug = whole(tree, rest, _SIZES)
    parts = [snug.spread(rest)] if snug else cut(tree, room, (_SIZES[0], _SIZE))
    for part in parts:
        items = part.items(_ROLES, emphasis=None) if key else [*_with_boxes(part)]
        caption = f"Part {part.name}: {route(part.spots[0].position)}" if part.name else "Overview"
        top = 18 * (len(parts) > 1)
        items = [item.transformed(1, -part.box.x, top - part.box.y) for item in items]
        items += [Text(abridged(caption, room.width, _SIZE), 0, 10, _SIZE, PRINT.muted)] * bool(top)
        pages.add(items, top + part.box.height, 1.5 * _GAP)


def _copy(exercise: Exercise, key: bool, widest: float) -> Sketch:
    """On the sheet all blanks of a kind are equally wide, and nothing is clipped, so nothing gives hints."""
    copies = copies_from(exercise.tree.spots[0], lambda spot: spot.children)
    for copy in copies.values():
        copy.clipped &= key
    widths: dict[str, int] = {}
    for spot, name in exercise.blanks:
        widths[name] = max(widths.get(name, _NARROWEST_BLANK), int(min(len(getattr(spot, name)), widest)))
    for spot, name in () if key else exercise.blanks:
        setattr(copies[spot], name, _BLANK * widths[name])
    return evolve(exercise.tree, spots=[*copies.values()])


def _with_boxes(part: Part) -> Iterator[Item]:
    for item in part.items(_ROLES):
        if isinstance(item, Shape) and item.role == "value_box":
            yield item._replace(fill=None, outline=PRINT.muted, thickness=0.6)
        elif not (isinstance(item, Text) and item.role != "label" and set(item.text) == {_BLANK}):
            yield item
        elif item.role != "value":
            width = text_width(item.text, item.size)
            x = item.x + (width if item.anchor == "start" else -width) / 2
            box = x, item.y - 0.3 * item.size, width, 1.35 * item.size
            yield Shape("box", *box, None, PRINT.muted, 0.6, item.role, item.spot)
