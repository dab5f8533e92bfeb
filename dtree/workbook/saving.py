"""`save`, for both of the formats that dtree writes."""

from dtree.files.json_writer import write_document
from dtree.model.inputs import check
from dtree.model.model import Problem, as_model
from dtree.model.traversal import bulk_allocation
from dtree.output import FilePath, format_of, write_file


def save(problem: Problem, path: FilePath) -> None:
    """Write a model as .json, with its formulas and shared subtrees, or as a live .xlsx workbook.

    A model that would not load is refused.
    """
    suffix, model = format_of(path, [".json", ".xlsx"]), as_model(problem)
    with bulk_allocation():
        check(model)
        if suffix == ".json":
            write_file(path, write_document(model))
        else:
            from dtree.workbook.book import write_workbook

            write_file(path, write_workbook(model))
