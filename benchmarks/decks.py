"""The Technometrics deck in each format. No other tool makes one, so the goal is a time and not a ratio.

Usage: python -m benchmarks.decks
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.races import print_row
from benchmarks.timing import once

MODEL = Path(__file__).parents[1] / "trees/technometrics.json"
GOAL_SECONDS, ROUNDS = 3, 3


def main():
    print("| The Technometrics deck, as a command | dtree | Goal | Met |")
    print("| --- | ---: | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for suffix in ".pptx", ".pdf", ".html":
            command = [sys.executable, "-m", "dtree", "slides", MODEL, "-o", Path(folder, f"deck{suffix}")]
            seconds = min(once(partial(subprocess.run, command, check=True))[0] for _ in range(ROUNDS))
            print_row(
                f"`{suffix}`", f"{seconds:.2f} s", f"under {GOAL_SECONDS} s", met=seconds < GOAL_SECONDS
            )


if __name__ == "__main__":
    main()
