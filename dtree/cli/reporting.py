"""The arguments that say where a result goes, shared by the analysis commands."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from dtree.output import format_of
from dtree.report.result import REPORT_FORMATS, Result, to_json

PICTURE_FORMATS = (".svg", ".pdf", ".png")


def add_report_arguments(parser: ArgumentParser, picture: str = "") -> None:
    """`picture` says what `-o` draws, if the command draws anything."""
    parser.add_argument("--json", action="store_true", help="print full-precision numbers as JSON")
    drawn = f"{picture} ({', '.join(PICTURE_FORMATS)}) or " if picture else ""
    parser.add_argument(
        "-o", "--output", metavar="OUT", help=f"write {drawn}the report ({', '.join(REPORT_FORMATS)})"
    )


def deliver(result: Result, arguments: Namespace, save_picture: Callable[[str], None] | None = None) -> None:
    """Write the file that `-o` names, if any, and then print the result."""
    if output := arguments.output:
        pictures = PICTURE_FORMATS if save_picture else ()
        if format_of(output, [*pictures, *REPORT_FORMATS]) in pictures and save_picture:
            save_picture(output)
        else:
            result.save(output)
    print(to_json(result.record()) if arguments.json else f"{result}\n", end="")
