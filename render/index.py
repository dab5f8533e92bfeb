"""The gallery's index page, made from the recipes."""

import shlex
from pathlib import Path

FOLDER = Path(__file__).parent


def index():
    parts = [
        "# Gallery",
        "Each file is made by the command above it. `python render/make.py` remakes them all.",
    ]
    for recipe in sorted(FOLDER.glob("recipes/*.txt"), key=lambda file: (file.stem != "diagrams", file.stem)):
        parts.append(f"## {recipe.stem.replace('-', ' ').capitalize()}")
        for line in recipe.read_text("utf-8").splitlines():
            if words := shlex.split(line, comments=True):
                file = Path(words[words.index("-o") + 1])
                shown = "!" if file.suffix in (".svg", ".png") else ""
                parts += [f"```sh\n{line}\n```", f"{shown}[{file.name}]({file.name})"]
    return "\n\n".join(parts) + "\n"
