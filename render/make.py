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


if __name__ == "__main__":
    with contextlib.chdir(ROOT), contextlib.redirect_stdout(io.StringIO()):
        sys.exit(max(main(words) for words in commands(sys.argv[1:] or ["*"])))
