"""Calls that a newcomer to the Python API tries. Each gets a `DtreeError` that points the way."""

from pathlib import Path

import pytest

from dtree import DtreeError, draw, load, save, solve, sweep, value_of_information, with_values
from tests.support import TREES


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: solve("model.json"), r"Read it with load\(\)"),
        (lambda model: draw(Path("model.json")), r"Read it with load\(\)"),
        (lambda model: value_of_information(solve(model)), "found a Solution.\nGive the model itself"),
        (lambda model: draw(sweep(model, "fee")), r"plot\(\) charts it"),
        (lambda model: sweep(model, "fee").save("sweep.svg"), r"plot\(result\)\.figure\.savefig"),
        (lambda model: solve(model).save("tree.svg"), r"draw\(model\)\.save"),
        (lambda model: save("model.json", model), "the name of a file to write, but found a Model"),
        (lambda model: solve(model).at(("Test", "Negative")), r"at\(\*path\)"),
        (lambda model: sweep(model, "fee", (0, 4)), "low and high separately"),
        (lambda model: solve(model.uncertainties["Result"]), "found an Uncertainty"),
        (lambda model: with_values(load(TREES / "harvest.csv"), {"Sun": 1}), 'under "variables"'),
    ],
)
def test_a_likely_mistake_gets_a_hint(call, message):
    with pytest.raises(DtreeError, match=message):
        call(load(TREES / "technometrics.json"))
