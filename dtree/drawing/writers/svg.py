"""A scene as SVG. It uses no style sheet and no ids, so several can stand in one web page."""

from collections.abc import Iterator
from functools import cache
from html import escape
from itertools import chain
from math import ceil

from dtree.drawing.measure import FAMILY, reads_leftwards
from dtree.drawing.scene import Form, Line, Scene, Shape, Text

_PIXELS = 4 / 3


def to_svg(scene: Scene) -> str:
    # Whole pixels, or a sliver at the edge would have no background.
    width, height = (3 * ceil(length / 3) for length in (scene.width, scene.height))
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width * _PIXELS:.0f}" '
        f'height="{height * _PIXELS:.0f}" viewBox="0 0 {width} {height}" role="img" '
        f'font-family="{FAMILY}, Arial, Helvetica, sans-serif" text-rendering="geometricPrecision" '
        'fill="none" stroke-linecap="round" stroke-linejoin="round">',
        f"<title>{escape(scene.title)}</title>",
        f"<desc>{escape(scene.description)}</desc>",
        f'<rect width="{width}" height="{height}" fill="{scene.background}"/>',
    ]
    return "\n".join([*parts, *_elements(scene), "</svg>\n"])


def _elements(scene: Scene) -> Iterator[str]:
    # The items of a column differ only in y, so all else in an element is written once.
    text_tag, shape_tag, paint, short = cache(_text_tag), cache(_shape_tag), cache(_paint), cache(_short)
    for item in scene.items:
        if type(item) is Text:
            words, x, y, size, colour, bold, anchor, _, _ = item
            if "&" in words or "<" in words or ">" in words:
                words = escape(words, quote=False)
            if not words.isascii() and reads_leftwards(item.text):
                # An embedding sets the direction without turning the anchor round, as the attribute would.
                words = f"&#x202b;{words}&#x202c;"
            yield f'<text y="{y:.1f}" {text_tag(x, size, colour, bold, anchor)}>{words}</text>'
        elif type(item) is Line:
            points = " ".join(map(short, chain(*item.points)))
            yield f'<polyline points="{points}"{paint(None, item.colour, item.thickness)}/>'
        elif type(item) is Shape:
            form, x, y, width, height, fill, outline, thickness, _, _ = item
            tag = shape_tag(form, x, width, height, fill, outline, thickness)
            yield f'<{tag} transform="translate(0 {short(y)})"/>'


def _short(length: float) -> str:
    return f"{length:.1f}".removesuffix(".0")


def _text_tag(x: float, size: float, colour: str, bold: bool, anchor: str) -> str:
    weight = ' font-weight="bold"' if bold else ""
    side = "" if anchor == "start" else f' text-anchor="{anchor}"'
    return f'x="{_short(x)}" font-size="{size:.4g}" fill="{colour}"{weight}{side}'


def _paint(fill: str | None, stroke: str | None, thickness: float) -> str:
    pen = f' stroke="{stroke}" stroke-width="{thickness:.3g}"' if stroke else ""
    return f' fill="{fill}"{pen}' if fill else pen


def _shape_tag(
    form: Form, x: float, width: float, height: float, fill: str | None, outline: str | None, thickness: float
) -> str:
    """For the shape centred on y = 0."""
    shape, paint = Shape(form, x, 0, width, height, fill), _paint(fill, outline, thickness)
    if form == "triangle":
        return f'polygon points="{" ".join(map(_short, chain(*shape.triangle)))}"{paint}'
    if form == "circle":
        return f'circle cx="{_short(x)}" r="{_short(width / 2)}"{paint}'
    corner = f'x="{_short(x - width / 2)}" y="{_short(-height / 2)}"'
    return (
        f'rect {corner} width="{_short(width)}" height="{_short(height)}" rx="{_short(shape.radius)}"{paint}'
    )
