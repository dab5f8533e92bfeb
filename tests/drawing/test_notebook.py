import re

import pytest

from dtree import Chance, Decision, Terminal, draw, load, payoff, solve
from tests.support import ROOT, TREES
from tests.support.generators import chain, lattice
from tests.support.varied_trees import VARIED

MODEL = load(TREES / "technometrics.json")


def picture(subject):
    return subject._repr_mimebundle_(include=None, exclude=None)["image/svg+xml"]


def test_a_solution_shows_solved_and_a_model_as_stated():
    assert "$26.25" in picture(solve(MODEL))
    assert "$26.25" not in picture(MODEL)
    assert picture(draw(MODEL, theme="dark")) == draw(MODEL, theme="dark").render(".svg").decode()


@pytest.mark.parametrize("subject", [MODEL.tree.children[0], Terminal(40), VARIED["no-probabilities"][0]])
def test_nodes_and_tables_show_themselves(subject):
    assert re.search(r">\+?40</text>", picture(subject))


def test_a_node_whose_variables_are_not_declared_yet_shows_its_formulas_and_no_totals():
    node = Decision("Bid?", {"Bid": payoff("-fee", Chance("Award", {"Won": ("p", 80), "Lost": ("rest", 0)}))})
    assert re.findall(">([^<]+)</text>", picture(node)) == [
        "Bid?", "Award", "Bid", "−fee", "Won", "p", "+80", "Lost", "rest",
    ]  # fmt: skip


@pytest.mark.parametrize(
    "tree", [lattice(60), chain(3000), Decision("Wide", {str(n): n for n in range(3000)})]
)
def test_a_huge_model_stays_short(tree):
    bundle = solve(tree)._repr_mimebundle_()
    assert "folded" in bundle["image/svg+xml"]
    assert sum(map(len, bundle.values())) < 150_000


def test_a_huge_diagram_and_a_broken_tree_say_why_they_are_not_shown():
    assert "too large" in draw(chain(3000))._repr_mimebundle_()["text/plain"]
    assert "add up" in Chance("C", {"a": (0.5, 1), "b": (0.2, 0)})._repr_mimebundle_()["text/plain"]


def test_the_tour_runs_and_shows_its_pictures():
    nbclient, nbformat, _ = map(pytest.importorskip, ("nbclient", "nbformat", "ipykernel"))
    notebook = nbformat.read(ROOT / "docs/tour.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, timeout=120, resources={"metadata": {"path": ROOT / "docs"}}).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/svg+xml" in data for data in shown) >= 4
    assert not any("cannot be drawn" in data.get("text/plain", "") for data in shown)
