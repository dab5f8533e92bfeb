"""The entry point. A command's module is imported only when that command runs, which keeps start-up short.

Each command's module has a docstring (its help, with examples), `add_arguments(parser)` and `run(arguments)`.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from dtree.errors import DtreeError, quote, suggest
from dtree.report.text import printable

COMMANDS = {
    "solve": "roll the tree back, and say what to do",
    "draw": "draw the annotated diagram",
    "flip": "reverse the leading chance levels by Bayes' rule",
    "revise": "show a Bayes revision as it is taught",
    "voi": "price information",
    "update": "update a prior from data",
    "sample": "find how large a sample is worth taking",
    "criteria": "maximax, maximin, Hurwicz, Laplace and minimax regret",
    "risk": "risk profiles and dominance",
    "sweep": "vary one or two inputs, and find where the decision changes",
    "tornado": "rank the inputs by how far they move the value",
    "simulate": "Monte Carlo over the variables' distributions",
    "slides": "make a step-by-step lesson",
    "exercises": "make exercise sheets and their answer keys",
    "convert": "write a model as dtree JSON, or as a live workbook",
    "schema": "print the JSON Schema of model files",
}

_HELP = """\
usage: dtree COMMAND FILE [options]

Decision analysis: roll back a tree, flip it, price information, and draw it.

commands:
{commands}

examples:
  dtree solve oil.json
  dtree solve oil.json --set fee=12 --json
  dtree draw oil.json -o oil.pdf

"dtree COMMAND --help" gives a command's options, and "dtree --version" the version."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise DtreeError(message, f'"{self.prog} --help" lists the options.')


def main(argv: Sequence[str] | None = None) -> int:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        _run(*(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except DtreeError as error:
        print(*map(printable, str(error).split("\n")), sep="\n", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Python flushes standard output once more as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return 0


def _run(name: str = "--help", *words: str) -> None:
    if name in ("-h", "--help", "help"):
        print(_HELP.format(commands="\n".join(f"  {key:<11}{text}" for key, text in COMMANDS.items())))
    elif name == "--version":
        from importlib.metadata import version

        print("dtree", version("dtree-analysis"))
    elif name not in COMMANDS:
        raise DtreeError(f"there is no command {quote(name)}", suggest(name, COMMANDS))
    else:
        command = import_module(f"dtree.cli.{name}")
        description, _, examples = str(command.__doc__).partition("examples:")
        parser = _Parser(
            prog=f"dtree {name}",
            description=description,
            epilog=f"examples:{examples}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        command.add_arguments(parser)
        command.run(parser.parse_args(words))
