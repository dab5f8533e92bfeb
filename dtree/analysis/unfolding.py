"""Unfolds a tree into its situations, with the posterior that each state of knowledge gives."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import repeat
from operator import or_

from dtree.analysis.inference import Network
from dtree.analysis.situations import Situation, Step, check_count, reachable
from dtree.analysis.wealth import by_cash
from dtree.errors import ModelError, quote
from dtree.model.formula import first_failure, in_scenario
from dtree.model.inputs import Inputs
from dtree.model.nodes import Fork
from dtree.model.operations import Value
from dtree.model.probability import TOLERANCE


def unfold(inputs: Inputs) -> Sequence[Situation]:
    """Every situation, children first, so the root is last. Its shape does not depend on scenario values."""
    model = inputs.model
    situations = _by_knowledge(inputs) if model.uncertainties else model.forks
    if model.utility and model.utility.depends_on_wealth:
        return by_cash(situations, inputs, model.utility)
    return situations


def _by_knowledge(inputs: Inputs) -> list[Situation]:
    network, forks = Network(inputs), inputs.model.forks
    ahead: dict[Fork | None, int] = {None: 0}
    for node in forks:
        own = network.field[node.uncertainty] if node.uncertainty else 0
        ahead[node] = reduce(or_, map(ahead.__getitem__, node.children), own)

    # The steps that a parent has asked for: by node, by which uncertainties were seen, by their outcomes.
    asked: dict[Fork, dict[int, dict[int, Step]]] = defaultdict(
        lambda: defaultdict(lambda: defaultdict(Step))
    )
    if forks:
        asked[forks[-1]][0][0] = Step()
    found: list[Situation] = []
    gaps: list[tuple[Step, str, Value]] = []
    count = 0
    for node in reversed(forks):
        if not ahead[node]:
            found.append(node)
            continue
        payoffs, uncertainty = inputs.payoffs(node), node.uncertainty
        field = network.field[uncertainty] if uncertainty else 0
        for seen, steps in asked.pop(node).items():
            evidence = list(steps)
            columns: list[Iterable[Situation | None]] = []
            for label, child in zip(node.labels, node.children):
                if child is None or not ahead[child]:
                    columns.append(repeat(child))
                    continue
                keep = network.relevant(ahead[child], seen | field)
                old, new = keep & ~field, network.codes[uncertainty][label] & keep if uncertainty else 0
                wanted = asked[child][keep]
                count -= len(wanted)
                columns.append([wanted[known & old | new] for known in evidence])
                count += len(wanted)
                check_count(count, "states of knowledge", "Use fewer tests, or tests with fewer results.")
            odds: Iterable[Sequence[Value] | None] = repeat(inputs.probabilities(node))
            impossible: Iterable[Value] = repeat(False)
            if uncertainty:
                posterior, impossible = network.posterior(uncertainty, seen, evidence)
                for outcome in sorted(posterior.keys() - node.labels):
                    gaps += zip(steps.values(), repeat(outcome), posterior[outcome])
                odds = zip(*map(posterior.__getitem__, node.labels))
            rows = repeat(node.children) if node.last else zip(*columns)
            for step, children, chances, cannot_happen in zip(steps.values(), rows, odds, impossible):
                step.node, step.last, step.payoffs = node, node.last, payoffs
                step.children, step.probabilities, step.impossible = children, chances, cannot_happen
            found += steps.values()
    if gaps:
        _close_gaps(found, gaps, inputs)
    return found[::-1]


def _close_gaps(
    parents_first: Sequence[Situation], gaps: Iterable[tuple[Step, str, Value]], inputs: Inputs
) -> None:
    """An outcome may lack a branch if it cannot happen there, or if no path that can happen gets there."""
    reached = reachable(parents_first, inputs)
    for step, outcome, p in gaps:
        lost = p >= TOLERANCE
        if (index := first_failure(lost & reached[step] ^ True)) is not None:
            cause = f"{quote(outcome)} has probability {in_scenario(p, index):.6g} here, but no branch"
            raise ModelError(cause, "Add a branch for it.", inputs.place(step.node))
        step.impossible = step.impossible | lost
        step.probabilities = [own + lost * p / len(step.children) for own in step.probabilities or ()]
