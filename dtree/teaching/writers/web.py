"""A lesson as one web page that needs no network."""

from collections.abc import Sequence
from html import escape
from pathlib import Path
from string import Template

from dtree.drawing.writers.svg import to_svg
from dtree.teaching.slide import Slide


def to_html(title: str, slides: Sequence[Slide]) -> str:
    page = Template(Path(__file__).with_name("deck.html").read_text("utf-8"))
    theme = slides[0].stage.theme
    sections = (
        f'<section id="{slide.number}">{to_svg(slide.scene)}<aside>{escape(slide.notes)}</aside></section>'
        for slide in slides
    )
    links = (f'<li><a href="#{slide.number}">{escape(slide.headline)}</a></li>' for slide in slides)
    colours = {"paper": theme.background, "ink": theme.ink, "faint": theme.faint}
    return page.substitute(colours, title=escape(title), slides="\n".join(sections), links="\n".join(links))
