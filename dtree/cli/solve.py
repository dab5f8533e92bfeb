"""Roll the tree back. Prints the decision in words, then the tree.

examples:
  dtree solve oil.json
  dtree solve oil.json --set fee=12 --set p_dry=40%
  dtree solve oil.json --json
  dtree solve oil.json -o oil.svg
"""

from argparse import ArgumentParser, Namespace

from dtree.analysis.solution import solve
from dtree.cli.loading import add_model_arguments, load_model


def add_arguments(parser: ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print full-precision numbers as JSON")
    parser.add_argument(
        "-o", "--output", metavar="OUT", help='also draw the solved tree, as "dtree draw" does'
    )


def run(arguments: Namespace) -> None:
    solution = solve(load_model(arguments))
    if arguments.output:
        from dtree.drawing.diagram import draw

        draw(solution).save(arguments.output)
    if arguments.json:
        from dtree.report.result import to_json

        print(to_json(solution.record()), end="")
    else:
        print(solution)
