"""dtree beside its peers. Each module in jobs/ has `races()`.

Usage: python -m benchmarks.races [MODULE...]
"""

import sys
from importlib import import_module
from pathlib import Path

from benchmarks.timing import run


def ratio(speedup, goal):
    return f"{speedup:.1f}x as fast" if goal > 1 else f"{1 / speedup:.1f}x its time"


def main(names=()):
    print("| Job | Peer | dtree | Peer's time | Ratio | Goal | Met |")
    print("| --- | --- | ---: | ---: | --- | --- | --- |")
    for name in names or sorted(file.stem for file in Path(__file__).with_name("jobs").glob("[a-z]*.py")):
        for race in import_module(f"benchmarks.jobs.{name}").races():
            ours, theirs = run(race)
            times = [f"{seconds * 1000:,.{1 if seconds < 0.1 else 0}f} ms" for seconds in (ours, theirs)]
            verdict = ratio(theirs / ours, race.goal), ratio(race.goal, race.goal).replace(".0x", "x")
            met = "yes" if theirs / ours >= race.goal else "**no**"
            print("|", " | ".join([race.job, race.peer, *times, *verdict, met]), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
