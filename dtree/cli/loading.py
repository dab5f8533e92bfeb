"""The arguments that name a model, shared by every command that takes one."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dtree.errors import DtreeError, FileError, located, quote
from dtree.files.formats import load
from dtree.model.formula import Amount
from dtree.model.inputs import check
from dtree.model.model import Model, with_values


def add_model_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the model")
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="give a variable another value"
    )


def load_model(arguments: Namespace) -> Model:
    """The model with its `--set` values. An `-o` that would overwrite it is refused."""
    model = load(arguments.file)
    output = getattr(arguments, "output", None)
    if output and Path(output).exists() and Path(output).samefile(arguments.file):
        raise FileError("this is the input file, and would be overwritten", "Give -o another name.", [output])
    if arguments.set:
        with located("--set", file=model.file):
            model = with_values(model, dict(map(_assignment, arguments.set)))
        check(model)
    return model


def _assignment(text: str) -> tuple[str, Amount]:
    name, equals, value = text.partition("=")
    if not equals:
        raise DtreeError(f"{quote(text)} has no value", "Write NAME=VALUE, such as fee=2.")
    try:
        return name.strip(), float(value)
    except ValueError:
        return name.strip(), value.strip()


def split_names(text: str, known: list[str]) -> list[str]:
    """The names in "A,B". A known name that holds a comma itself stays whole."""
    names, parts = [], text.split(",")
    while parts:
        whole = (n for n in range(len(parts), 1, -1) if ",".join(parts[:n]).strip() in known)
        count = next(whole, 1)
        names.append(",".join(parts[:count]).strip())
        del parts[:count]
    return names
