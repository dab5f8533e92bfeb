import pytest
from hypothesis import given
from pytest import approx

from dtree import AnalysisError, Chance, DtreeError, Uncertainty, load, revise, solve, with_values
from tests.support import TREES
from tests.support.brute_force import joint_table
from tests.support.generators import networks


def test_technometrics_four_ways():
    revision = revise(load(TREES / "technometrics.json"))
    assert revision.population == 1000
    assert [[*row.values()] for row in revision.counts.values()] == [[525, 150, 75], [25, 75, 150]]
    assert [*revision.preposterior.values()] == [0.55, 0.225, 0.225]
    assert [row["Good"] for row in revision.posterior.values()] == approx([21 / 22, 2 / 3, 1 / 3])
    assert [*revision.worksheet.records()[0].values()] == [
        "Positive",
        "Good",
        0.75,
        0.7,
        0.525,
        0.55,
        approx(21 / 22),
    ]
    assert [*revision.joint_table.records()[-1].values()] == ["Total", 0.55, 0.225, 0.225, 1]
    assert [row["Count"] for row in revision.frequency_tree.records()][:3] == [1000, 750, 525]


def test_the_rare_disease_and_its_flipped_tree_follow_the_prevalence():
    revision = revise(load(TREES / "rare-disease.json"))
    assert revision.posterior["Positive"]["Ill"] == approx(0.0225049, abs=1e-7)
    assert revision.counts["Ill"] == {"Positive": 92, "Negative": 8}
    common = solve(with_values(revision.flipped, {"prevalence": 0.5}))
    assert common.at("Positive", "Ill").probability == approx(0.92 / 0.96)


def test_a_probability_tree_with_its_own_figures():
    ill, well = (Chance("Test", {"+": (p, 0), "-": ("rest", 0)}) for p in (0.9, 0.2))
    revision = revise(Chance("Condition", {"Ill": (0.1, ill), "Well": (0.9, well)}), population=50)
    assert revision.posterior["+"]["Ill"] == approx(1 / 3)
    assert revision.counts["Ill"] == {"+": 4.5, "-": 0.5}


def test_an_impossible_result_gets_no_posterior():
    state = Uncertainty("State", {"a": 1, "b": 0})
    revision = revise(Uncertainty("Test", {"a": {"x": 1}, "b": {"y": 1}}, given=state))
    assert revision.posterior == {"x": {"a": 1, "b": 0}, "y": None}
    assert revision.likelihood["b"] == {"x": 0, "y": 1}


@given(networks(fewest=2))
def test_any_two_uncertainties_match_the_full_joint_table(network):
    state, test = network[0], network[-1]
    revision = revise(test, state=state)
    for s, row in revision.joint.items():
        for r, joint in row.items():
            worlds = joint_table(network)
            assert joint == approx(sum(p for w, p in worlds if (w[state.name], w[test.name]) == (s, r)))
            assert (revision.posterior[r] or {s: 0})[s] * revision.preposterior[r] == approx(joint)


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("used-car", {}, "several tests"),
        ("used-car", {"test": "Car"}, "depends on nothing"),
        ("used-car", {"test": "First tset"}, 'Did you mean "First test"'),
        ("used-car", {"test": "Car", "state": "Car"}, "both the test and the state"),
        ("party", {}, "no prior with a test"),
    ],
)
def test_unclear_questions_are_refused(name, arguments, words):
    with pytest.raises(DtreeError, match=words):
        revise(load(TREES / f"{name}.json"), **arguments)


@pytest.mark.parametrize("population", [0, -5, 2.5, float("nan"), "many", True, 10**400])
def test_a_population_is_a_whole_number(population):
    with pytest.raises(AnalysisError, match="the population is"):
        revise(load(TREES / "technometrics.json"), population=population)
