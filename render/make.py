"""Remakes the gallery: `python render/make.py`, or `python render/make.py charts` for one recipe.

Each line of a recipe is a dtree command, run from the project's root, that writes into render/.
"""

import contextlib
import io
import shlex
import sys
from pathlib import Path

from dtree.cli.main import main

ROOT = Path(__file__).parents[1]


def commands(recipes=("*",)):
    files = sorted(file for name in recipes for file in (ROOT / "render/recipes").glob(f"{name}.txt"))
    lines = (
        shlex.split(line, comments=True) for file in files for line in file.read_text("utf-8").splitlines()
    )
    return [words[1:] for words in lines if words]


def index():
    parts = [
        "# Gallery",
        "Each file is made by the command above it. `python render/make.py` remakes them all.",
    ]
    for recipe in sorted(ROOT.glob("render/recipes/*.txt")):
        parts.append(f"## {recipe.stem.capitalize()}")
        for words in commands([recipe.stem]):
            name = Path(output_of(words)).name
            link = f"{'!' if name.endswith('.svg') else ''}[{name}]({name})"
            parts += [f"```sh\ndtree {shlex.join(words)}\n```", link]
    return "\n\n".join(parts) + "\n"


def output_of(words):
    return words[words.index("-o") + 1]


if __name__ == "__main__":
    (ROOT / "render/README.md").write_text(index(), "utf-8")
    with contextlib.chdir(ROOT), contextlib.redirect_stdout(io.StringIO()):
        sys.exit(max(main(words) for words in commands(sys.argv[1:] or ["*"])))
