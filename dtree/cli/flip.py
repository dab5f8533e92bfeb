"""Reverse the leading chance levels by Bayes' rule, or put them in another order.

examples:
  dtree flip disease.json
  dtree flip disease.json --set prevalence=0.01 --json
  dtree flip three-tests.json --order "Second,Condition"
  dtree flip disease.json -o flipped.svg
  dtree flip disease.json -o flipped.json
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dtree.analysis.flip import reorder
from dtree.cli.loading import add_model_arguments, load_model, split_names
from dtree.files.formats import save
from dtree.report.result import REPORT_FORMATS, to_json


def add_arguments(parser: ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("--order", default="", metavar="A,B", help="the levels to put first, by name")
    parser.add_argument("--json", action="store_true", help="print full-precision numbers as JSON")
    written = (
        'write the flipped model (.json), its table (.csv, .md, .html) or its diagram, as "dtree draw" does'
    )
    parser.add_argument("-o", "--output", metavar="OUT", help=written)


def run(arguments: Namespace) -> None:
    model = load_model(arguments)
    order = split_names(arguments.order, [node.name for node in model.forks]) if arguments.order else []
    flipped = reorder(model, order)
    if output := arguments.output:
        suffix = Path(output).suffix.lower()
        if suffix == ".json":
            save(flipped.model, output)
        elif suffix in REPORT_FORMATS:
            flipped.save(output)
        else:
            from dtree.drawing.diagram import draw

            draw(flipped.model).save(output)
    print(to_json(flipped.record()) if arguments.json else f"{flipped}\n", end="")
