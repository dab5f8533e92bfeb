"""Choose without probabilities: maximax, maximin, Hurwicz, Laplace and minimax regret.

A payoff table gets all five. A tree gets maximax and maximin.

examples:
  dtree criteria air-fare.json
  dtree criteria air-fare.json --optimism 0.7 --json
  dtree criteria air-fare.json -o criteria.md
"""

from argparse import ArgumentParser, Namespace

from dtree.analysis.information.criteria import criteria
from dtree.cli.loading import add_model_arguments, load_model
from dtree.cli.reporting import add_report_arguments, deliver


def add_arguments(parser: ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument(
        "--optimism", default=0.5, metavar="A", help="Hurwicz's weight on the best payoff (default: 0.5)"
    )
    add_report_arguments(parser)


def run(arguments: Namespace) -> None:
    deliver(criteria(load_model(arguments), arguments.optimism), arguments)
