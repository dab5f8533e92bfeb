"""Runs the races against dtree's peers, and then the survey. Both print Markdown.

The races need `pip install -r benchmarks/requirements.txt`. Any option leaves them out.
"""

import subprocess
import sys
from argparse import SUPPRESS, ArgumentParser

from benchmarks.survey import JOBS, SHAPES, WAYS, survey

parser = ArgumentParser("python -m benchmarks", description=__doc__, argument_default=SUPPRESS)
for option, known in ("--jobs", JOBS), ("--shapes", SHAPES), ("--ways", WAYS):
    parser.add_argument(option, nargs="+", choices=known, metavar="NAME", help=f"of {', '.join(known)}")
parser.add_argument("--size", type=int, help="the branches of a large model")
parser.add_argument("--workers", type=int, help="how many cells are timed at once (default 2)")
options = vars(parser.parse_args())
if not options:
    for part in "races", "decks":
        subprocess.run([sys.executable, "-m", f"benchmarks.{part}"], check=True)
        print(flush=True)
survey(**options)
