import networkx
import pytest
from hypothesis import given

from dtree import LimitError, Model, ModelError, from_networkx, load, solve, to_networkx, with_values
from tests.support import TREES
from tests.support.generators import chain, lattice, models
from tests.support.varied_trees import VARIED


def graph_of(kinds, *edges):
    graph = networkx.DiGraph(edges)
    networkx.set_node_attributes(graph, kinds, "kind")
    return graph


def test_results_are_attributes():
    graph = to_networkx(load(TREES / "technometrics.json"))
    assert networkx.is_arborescence(graph)
    assert (graph.nodes[0]["value"], graph.nodes[0]["best"]) == (26.25, ("Test",))
    rejected, taken = graph[0].values()
    assert (rejected["clipped"], taken["payoff"], taken["cash_flow"]) == (True, "-fee", -1)
    ends = [node for _, node in graph.nodes(data=True) if node["kind"] == "terminal"]
    assert sum(end["path_probability"] * end["total"] for end in ends) == pytest.approx(26.25)


@given(models())
def test_a_round_trip_keeps_every_position(model):
    assert solve(from_networkx(to_networkx(model))).records() == solve(model).records()


def test_a_round_trip_keeps_variables_and_utility():
    model = from_networkx(to_networkx(load(TREES / "technometrics.json")))
    assert solve(with_values(model, {"fee": 3})).best == ("No test",)
    party = load(TREES / "party-log.json")
    assert solve(from_networkx(to_networkx(party))).value == solve(party).value


@pytest.mark.parametrize(
    "problem", [Model(7), VARIED["empty-labels"][0], VARIED["no-probabilities"][0], chain(1500)]
)
def test_unusual_trees_come_back(problem):
    graph = to_networkx(problem)
    assert networkx.utils.graphs_equal(to_networkx(from_networkx(graph)), graph)


def test_a_graph_made_by_hand_may_share_nodes():
    graph = graph_of(
        {"Go?": "decision", "Luck": "chance"},
        ("Go?", "Luck", {"label": "Go", "payoff": -1}),
        ("Go?", "Home", {}),
        ("Luck", "Prize", {"p": 0.25}),
        ("Luck", "Home", {"probability": 0.75}),
    )
    graph.nodes["Prize"]["payoff"] = 12
    solution = solve(from_networkx(graph))
    assert (solution.value, solution.best) == (2, ("Go",))


@pytest.mark.parametrize(
    ("graph", "words"),
    [
        (networkx.Graph([(0, 1)]), "expected a networkx DiGraph"),
        (networkx.DiGraph(), "0 roots"),
        (graph_of({}, (0, 1), (2, 1)), "2 roots"),
        (graph_of({}, (0, 1), (1, 2), (2, 1)), "cycle"),
        (graph_of({}, (0, 1)), "node 0: this node has no kind"),
        (graph_of({0: "chnace"}, (0, 1)), 'Did you mean "chance"'),
        (graph_of({0: "terminal"}, (0, 1)), "a terminal has branches"),
    ],
)
def test_a_graph_that_is_no_tree_is_refused(graph, words):
    with pytest.raises(ModelError, match=words):
        from_networkx(graph)


def test_a_lattice_is_not_written_out():
    with pytest.raises(LimitError):
        to_networkx(lattice(40))
