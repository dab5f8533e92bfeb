"""The Technometrics deck in each format. No other tool makes one, so the goal is a time and not a ratio.

Usage: python -m benchmarks.jobs.teaching
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.timing import once

MODEL = Path(__file__).parents[2] / "trees/technometrics.json"
GOAL_SECONDS = 3.0


def races():
    return []


def deck_times(rounds=3):
    """The best seconds for each format: the whole command, with Python's start and its imports."""
    times = {}
    with tempfile.TemporaryDirectory() as folder:
        for suffix in ".pptx", ".pdf", ".html":
            command = [sys.executable, "-m", "dtree", "slides", MODEL, "-o", Path(folder, f"deck{suffix}")]
            times[suffix] = min(once(partial(subprocess.run, command, check=True))[0] for _ in range(rounds))
    return times


def main():
    print("| Job | dtree | Goal | Met |")
    print("| --- | ---: | --- | --- |")
    for suffix, seconds in deck_times().items():
        met = "yes" if seconds < GOAL_SECONDS else "**no**"
        print(f"| Technometrics deck as {suffix} | {seconds:.2f} s | under {GOAL_SECONDS:.0f} s | {met} |")


if __name__ == "__main__":
    main()
