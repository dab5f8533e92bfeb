"""`load` and `save`: each picks a format by the file's extension."""

from pathlib import Path

from dtree.errors import FileError, LimitError, located
from dtree.files.json_reader import read_document
from dtree.files.json_text import parse_json
from dtree.model.inputs import check
from dtree.model.model import Model, Problem, as_model
from dtree.model.traversal import bulk_allocation
from dtree.output import FilePath, format_of, write_file

MAX_FILE_BYTES = 200_000_000


def load(path: FilePath) -> Model:
    """Read a model, and check every number in it."""
    with located(file=str(path)), bulk_allocation():
        model = read_document(parse_json(read_bytes(path)), str(path))
        check(model)
        return model


def save(problem: Problem, path: FilePath) -> None:
    """Write a model with its formulas and shared subtrees. A model that would not load is refused."""
    from dtree.files.json_writer import write_document

    format_of(path, [".json"])
    model = as_model(problem)
    with bulk_allocation():
        check(model)
        write_file(path, write_document(model))


def read_bytes(path: FilePath) -> bytes:
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise FileError(
            f"cannot be read: {str(error.strerror).lower()}", "Check the name and the folder."
        ) from None
    if len(content) > MAX_FILE_BYTES:
        hint = 'Write each repeated part once, under "subtrees".'
        raise LimitError(f"the file is larger than {MAX_FILE_BYTES // 10**6} MB", hint)
    return content
