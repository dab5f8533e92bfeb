import pytest
from pytest import approx

from tests.support import TREES

OIL, MARKET, MEAN = (TREES / f"{name}.json" for name in ("oil-wildcatter", "market-share", "normal-mean"))


def test_risk_gives_the_outcomes_of_the_best_policy(cli):
    record = cli("risk", TREES / "technometrics.json", "--set", "fee=0", "--target", "20", "--json").json
    assert {o["payoff"]: o["probability"] for o in record["outcomes"]} == approx(
        {-20: 0.1, 10: 0.225, 40: 0.675}
    )
    assert record["chance_worse_than_target"] == approx(0.325)


def test_risk_lists_strategies_and_sweeps_the_tolerance(cli):
    assert len(cli("risk", OIL, "--strategies", "--json").json["strategies"]) == 10
    record = cli("risk", TREES / "party.json", "--tolerance", "72.134752:1000:3", "--json").json
    assert (len(record["x"]), record["value"][0]) == (3, approx(45.832227))
    assert cli("risk", TREES / "party.json", "--tolerance=-1000:-10", "--json").json["switches"][0][
        "after"
    ] == ["Outdoors"]


def test_update_takes_sample_after_sample(cli):
    record = cli("update", MARKET, "--binomial", 4, 20, "--binomial", 3, 16, "--json").json
    assert record["posterior"]["0.2"] == approx(0.619103, abs=1e-6)
    record = cli("update", MARKET, "--binomial", 4, 20, "--level", "90%", "--json").json
    assert record["credible_set"] == {
        "states": ["0.2", "0.3", "0.4"],
        "probability": approx(0.9272, abs=1e-4),
    }
    record = cli(
        "update", TREES / "rare-disease.json", "--likelihood", "Ill=0.92", "Well=0.04", "--json"
    ).json
    assert record["posterior"]["Ill"] == approx(0.0225049, abs=1e-7)


@pytest.mark.parametrize("prior", [[MEAN], ["--between", -1, 31, "--sds", 2], ["--prior", "normal", 15, 8]])
def test_update_of_a_normal_mean(cli, prior):
    record = cli("update", *prior, "--normal", 11.54, 10, 6.84, "--json").json
    assert (record["mean"], record["sd"]) == approx((11.775704, 2.088024))


def test_update_cuts_and_discretises(cli):
    words = "--prior cauchy 1.1 0.1 --cut 1 1.2 --discretise 2 --method medians --json"
    record = cli("update", *words.split()).json
    assert record["states"] == approx({"Below 1": 0.25, "1 to 1.2": 0.5, "Above 1.2": 0.25})
    assert [point["value"] for point in record["points"]] == approx([1, 1.2])
    assert record["mean"] is None


def test_sample(cli):
    record = cli("sample", MARKET, "--unit-cost", 0.25, "--size", 20, "--json").json
    assert (record["best"]["n"], record["asked"]["evsi"]) == (26, approx(33.458109))
    assert cli("sample", MEAN, "--sd", 6.84, "--size", 10, "--json").json["asked"]["evsi"] == approx(1.810496)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["risk", OIL, "--chart", "cumulative"], "no picture"),
        (["risk", OIL, "--tolerance", "5"], "is not a range"),
        (["risk", OIL, "--target", "nan"], "target"),
        (["update"], "exactly one prior"),
        (["update", MARKET, "--binomial", 20, 4], "--binomial: 20 successes in 4 are impossible"),
        (["update", MARKET, "--cut", 1], "already has states"),
        (["update", MARKET, "--sds", 2], "goes only with --between"),
        (["update", MARKET, "--likelihood", "0.5"], "each state once"),
        (["update", "--prior", "beta", 1], "Give alpha, beta"),
        (["update", "--prior", "beta", 1, 1, "--formula", "p^2"], 'Call the unknown quantity "x"'),
        (["sample", MARKET, "--unit-cost", "fee"], 'unknown variable "fee"'),
    ],
)
def test_bad_input_gets_one_message(cli, words, message):
    assert message in cli(*words).refusal
