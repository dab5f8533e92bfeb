"""`draw`, and the diagram that it gives.

A tree becomes a picture in steps: `sketch` settles what is said, `lay_out` where it goes, `paint` and
`framed` make a scene of it, and a writer transcribes the scene.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from attrs import frozen

from dtree.analysis.solution import Solution
from dtree.drawing.frame import framed, in_a_row
from dtree.drawing.layout import lay_out
from dtree.drawing.paint import paint
from dtree.drawing.scene import Scene
from dtree.drawing.sketch import Sketch, sketch
from dtree.drawing.theme import PRINT
from dtree.drawing.writers.svg import to_svg
from dtree.model.model import Problem
from dtree.model.nodes import Displayed
from dtree.model.traversal import bulk_allocation
from dtree.output import FilePath, format_of, write_file

FORMATS = (".svg", ".pdf", ".png", ".pptx", ".tex", ".dot")


@frozen(eq=False, repr=False)
class Diagram(Displayed):
    """A tree to be drawn, or a finished scene. It shows itself in a notebook."""

    source: Sketch | Scene

    @cached_property
    def scene(self) -> Scene:
        """The whole picture."""
        if isinstance(self.source, Scene):
            return self.source
        with bulk_allocation():
            return framed(paint(lay_out(self.source)), self.source)

    def render(self, suffix: str) -> bytes:
        """The content of a file with this extension, such as ".svg"."""
        if suffix == ".svg":
            return to_svg(self.scene).encode()
        if suffix == ".pptx":
            from dtree.drawing.writers.powerpoint import to_pptx

            return to_pptx([self.scene])
        from dtree.drawing.writers.typeset import to_pdf, to_png

        return to_pdf([self.scene]) if suffix == ".pdf" else to_png(self.scene)

    def save(self, path: FilePath) -> None:
        """Write .svg, .pdf, .png, .pptx, .tex (TikZ) or .dot, as the name ends."""
        write_file(path, self.render(format_of(path, FORMATS)))


def draw(subject: Solution | Problem, /, **options: Any) -> Diagram:
    """Draw a solution, or a model, table or tree, which is solved first if it has its probabilities.

    The options are the fields of `dtree.model.style.Style`. They override the model's own `diagram`.
    """
    return Diagram(sketch(subject, options))


def side_by_side(diagrams: Iterable[Diagram], title: str = "") -> Diagram:
    """Several diagrams in one row, each under its own title."""
    diagrams = list(diagrams)
    first = diagrams[0].source
    theme = first.theme if isinstance(first, Sketch) else PRINT
    return Diagram(in_a_row([diagram.scene for diagram in diagrams], title, theme))
