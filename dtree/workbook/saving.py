"""`save`, for both of the formats that dtree writes."""

from dtree.files import formats
from dtree.model.inputs import check
from dtree.model.model import Problem, as_model
from dtree.output import FilePath, format_of, write_file


def save(problem: Problem, path: FilePath) -> None:
    """Write a model as .json, with its formulas and shared subtrees, or as a live .xlsx workbook."""
    if format_of(path, [".json", ".xlsx"]) == ".json":
        formats.save(problem, path)
        return
    from dtree.workbook.book import write_workbook

    model = as_model(problem)
    check(model)
    write_file(path, write_workbook(model))
