"""A scene as SVG. It uses no style sheet and no ids, so several can stand in one web page."""

from functools import lru_cache
from html import escape

from dtree.drawing.measure import FAMILY, reads_leftwards
from dtree.drawing.scene import Line, Point, Scene, Shape, Text

_PIXELS = 4 / 3


def to_svg(scene: Scene) -> str:
    width, height = _short(scene.width), _short(scene.height)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{scene.width * _PIXELS:.0f}" '
        f'height="{scene.height * _PIXELS:.0f}" viewBox="0 0 {width} {height}" role="img" '
        f'font-family="{FAMILY}, Arial, Helvetica, sans-serif" text-rendering="geometricPrecision" '
        'fill="none" stroke-linecap="round" stroke-linejoin="round">',
        f"<title>{escape(scene.title)}</title>",
        f"<desc>{escape(scene.description)}</desc>",
        f'<rect width="{width}" height="{height}" fill="{scene.background}"/>',
    ]
    for item in scene.items:
        parts.append(
            _text(item) if type(item) is Text else _line(item) if type(item) is Line else _shape(item)
        )  # type: ignore[arg-type]
    return "\n".join([*parts, "</svg>\n"])


@lru_cache(maxsize=4096)
def _short(length: float) -> str:
    return f"{length:.2f}".rstrip("0").rstrip(".")


def _points(points: tuple[Point, ...]) -> str:
    return " ".join([f"{_short(x)},{_short(y)}" for x, y in points])


def _text(text: Text) -> str:
    words = escape(text.text, quote=False)
    if reads_leftwards(text.text):
        # An embedding sets the direction without turning the anchor round, as the attribute would.
        words = f"&#x202b;{words}&#x202c;"
    weight = ' font-weight="bold"' if text.bold else ""
    anchor = "" if text.anchor == "start" else f' text-anchor="{text.anchor}"'
    place = f'x="{_short(text.x)}" y="{_short(text.y)}"'
    return (
        f'<text {place} font-size="{_short(text.size)}" fill="{text.colour}"{weight}{anchor}>{words}</text>'
    )


def _line(line: Line) -> str:
    stroke = f'stroke="{line.colour}" stroke-width="{_short(line.thickness)}"'
    return f'<polyline points="{_points(line.points)}" {stroke}/>'


def _shape(shape: Shape) -> str:
    paint = f'fill="{shape.fill or "none"}"'
    if shape.outline:
        paint += f' stroke="{shape.outline}" stroke-width="{_short(shape.thickness)}"'
    if shape.form == "triangle":
        return f'<polygon points="{_points(shape.triangle)}" {paint}/>'
    if shape.form == "circle":
        return (
            f'<circle cx="{_short(shape.x)}" cy="{_short(shape.y)}" r="{_short(shape.width / 2)}" {paint}/>'
        )
    corner = f'x="{_short(shape.x - shape.width / 2)}" y="{_short(shape.y - shape.height / 2)}"'
    size = f'width="{_short(shape.width)}" height="{_short(shape.height)}"'
    return f'<rect {corner} {size} rx="{_short(shape.radius)}" {paint}/>'
