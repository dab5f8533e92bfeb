import sys

import pytest
from pytest import approx

from tests.support import TREES

TECHNOMETRICS, COIN, PLANT = (TREES / f"{name}.json" for name in ("technometrics", "coin-bias", "new-plant"))


def test_sweep_json(cli):
    found = cli("sweep", TECHNOMETRICS, "--vary", "fee=0:4:3", "--json").json
    assert (found["x"], found["value"]) == ([0, 2, 4], [27.25, 25.25, 25])
    assert [(s["at"], s["before"], s["after"]) for s in found["switches"]] == [(2.25, ["Test"], ["No test"])]


@pytest.mark.parametrize(("vary", "x"), [("fee=::3", [0, 2, 4]), (" fee = -50% : 2*fee : 2", [-0.5, 2])])
def test_ends_may_be_left_out_or_be_formulas(cli, vary, x):
    assert cli("sweep", TECHNOMETRICS, "--vary", vary, "--json").json["x"] == x


def test_two_way_json(cli):
    found = cli("sweep", TECHNOMETRICS, "--vary", "p_good=0.5:0.75:2", "--vary", "fee=0:4:3", "--json").json
    assert found["value"] == [approx([19, 27.25]), approx([17, 25.25]), approx([15, 25])]
    assert found["regions"][found["region"][2][1]]["policy"][0] == {"path": [], "choose": ["No test"]}


def test_sweeping_the_value_of_information(cli):
    words = "--vary", "p_good=0:1:5", "--about", "Result", "--after", "No test", "--json"
    assert cli("voi", TECHNOMETRICS, *words).json["values"]["Result"] == approx([0, 3, 9, 2.25, 0])


def test_tornado_json(cli):
    bars = cli("tornado", TECHNOMETRICS, "--json").json["bars"]
    assert [(bar["variable"], bar["swing"]) for bar in bars] == [("p_good", approx(19)), ("fee", 2.25)]


def test_simulate_json(cli):
    run = cli("simulate", COIN, "--draws", "1e5", "--seed", 2, "--json")
    assert run.json["mean"] == approx(2 / 3, abs=4 * run.json["standard_error"])
    assert (run.json["evpi"], run.json["best"], run.err) == (approx(1 / 12, abs=0.001), [], "")


def test_workers_leave_the_result_alone(cli):
    words = "simulate", PLANT, "--draws", 110_000, "--no-partial", "--json"
    assert cli(*words, "--workers", 2).json == cli(*words).json


def test_a_terminal_gets_a_progress_bar(cli, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    run = cli("simulate", COIN, "--draws", 30_000, "--json")
    assert "Drawing" in run.err
    assert run.json["draws"] == 30_000


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["sweep", TECHNOMETRICS], "one variable or two"),
        (["sweep", TECHNOMETRICS, "--vary", "fee=1"], "is not a range"),
        (["sweep", TECHNOMETRICS, "--vary", "fee=0:1:many"], "not a whole number"),
        (["sweep", TECHNOMETRICS, "--vary", "fee=0:inf"], "range of fee"),
        (["sweep", TECHNOMETRICS, "--vary", "fees"], 'Did you mean "fee"'),
        (["sweep", COIN, "--vary", "bias", "--first-only"], "no first choice"),
        (["tornado", TECHNOMETRICS, "--vary", "p_good=-1:1"], "p_good = -1"),
        (["tornado", TECHNOMETRICS, "--vary", "fee=2:1"], "not below"),
        (["simulate", COIN, "--draws", "1.5"], "whole number"),
        (["simulate", COIN, "--workers", "0"], "--workers"),
        (["simulate", COIN, "--set", "bias=0.5"], "nothing to draw"),
    ],
)
def test_refusals(cli, words, message):
    assert message in cli(*words).refusal
