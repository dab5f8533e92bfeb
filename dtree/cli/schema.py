"""Print the JSON Schema of model files. With it, an editor completes and checks a model as it is typed.

examples:
  dtree schema -o dtree.schema.json

Then start a model with {"$schema": "dtree.schema.json", "dtree": 1, ...}.
"""

from argparse import ArgumentParser, Namespace
from importlib.resources import files

from dtree.output import write_file


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", metavar="OUT", help="write it to a file")


def run(arguments: Namespace) -> None:
    schema = files("dtree").joinpath("schema.json").read_text("utf-8")
    if arguments.output:
        write_file(arguments.output, schema)
    else:
        print(schema, end="")
