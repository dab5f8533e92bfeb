"""A tree with its own probabilities, as it looks to someone who already knows one uncertainty, X.

Knowing X = x revises each chance node that comes before X, by Bayes' rule on the beliefs b_i below it:

    P(branch i | x) = p_i b_i(x) / sum p_j b_j(x)

A branch that never meets X gets its belief from what the others leave over, or from another part of the tree.
Where neither settles it, there is a doubt: a gap that is filled evenly, and checked by the caller.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING, TypeAlias

from attrs import Factory, define

from dtree.analysis.information.links import live_branches, live_forks
from dtree.analysis.information.pasted import NOISE, Belief, Beliefs, chances_of, rounding_of
from dtree.errors import AnalysisError, LimitError, quote
from dtree.model.nodes import Branch, Chance, Decision, Fork, Listing, shorthand

if TYPE_CHECKING:
    from dtree.analysis.information.joint import Joint

MAX_PLACES = 200_000

Evidence: TypeAlias = frozenset[tuple[str, str]]
Shares: TypeAlias = dict[int, Sequence[float]]
"""P(branch, x) for each outcome x, by the branch's index."""


@define(eq=False)
class _Place:
    """A node, with the belief that it is reached in."""

    node: Fork
    children: dict[int, "_Place"] = Factory(dict)
    shares: Shares = Factory(dict)
    doubtful: Sequence[int] = ()


class Foresight:
    def __init__(self, beliefs: Beliefs) -> None:
        self.beliefs = beliefs
        self.rounding = beliefs.rounding
        self.doubt: AnalysisError | None = None
        self._places: list[_Place] = []
        self._unlinked: set[str] = set()
        self._untouched: list[Fork] = []
        self.prior = self._prior()
        self._walk()

    @property
    def assumed(self) -> set[str]:
        """The chance nodes that keep their probabilities only because nothing ties them to X."""
        return self._unlinked | {n.name for n in live_forks(*self._untouched) if isinstance(n, Chance)}

    def given(self, number: int, *, hopeful: bool = False) -> Fork:
        """The tree once outcome `number` is known. If `hopeful`, doubtful branches become choices."""
        made: dict[_Place, Fork] = {}
        known = self.beliefs.outcomes[number]
        for place in reversed(self._places):
            node, children = place.node, list(place.node.children)
            for index, child in place.children.items():
                children[index] = made[child]
            if node in self.beliefs.sources:
                weights = [float(label == known) for label in node.labels]
            else:
                weights = [
                    place.shares[n][number] if n in place.shares else 0.0 for n in range(len(children))
                ]
            total = sum(weights)
            copy = with_odds(node, children, [w / total for w in weights] if total else chances_of(node))
            made[place] = _leave_to_choice(copy, place.doubtful) if hopeful and place.doubtful else copy
        return made[self._places[0]]

    @cached_property
    def coarseness(self) -> float:
        """How far rounding may have moved a probability of X, or of a name linked with it."""
        beliefs = self.beliefs
        nodes = [node for node in beliefs.forks if node in beliefs.sources or beliefs.is_linked(node)]
        return max(rounding_of(*chances_of(node)) for node in nodes) if beliefs.linked else 0.0

    @cached_property
    def _joint(self) -> "Joint":
        from dtree.analysis.information.joint import Joint

        return Joint(self.beliefs, self.coarseness)

    def _from_elsewhere(self, evidence: Evidence) -> list[float] | None:
        masses = self._joint.masses(evidence, self.beliefs.outcomes)
        if masses:
            self.rounding = max(self.rounding, self._joint.misfit)
        return masses

    def _prior(self) -> Belief:
        beliefs, node = self.beliefs, self.beliefs.root
        if node in beliefs.stated:
            return beliefs.stated[node]
        if beliefs.linked and (masses := self._from_elsewhere(frozenset())):
            return Belief(tuple(mass / sum(masses) for mass in masses), self.rounding)
        while True:
            unknown = [(index, child) for index, child in live_branches(node) if child not in beliefs.stated]
            silent = [index for index, child in unknown if child not in beliefs.meeting]
            if silent and isinstance(node, Chance):
                raise beliefs.silence(node, silent)
            node = next(child for _, child in unknown if child and child in beliefs.meeting)

    def _walk(self) -> None:
        beliefs = self.beliefs
        # Only a linked node with no belief of its own asks what the path has shown. Elsewhere paths may meet.
        asking: set[Fork | None] = set()
        for node in beliefs.forks:
            if (beliefs.is_linked(node) and node not in beliefs.stated) or not asking.isdisjoint(
                node.children
            ):
                asking.add(node)
        asked: dict[Fork, dict[tuple[Belief | None, Evidence], _Place]] = defaultdict(dict)
        asked[beliefs.root][self.prior, frozenset()] = _Place(beliefs.root)
        for node in reversed(beliefs.forks):
            for (belief, evidence), place in asked.pop(node, {}).items():
                self._places.append(place)
                if len(self._places) > MAX_PLACES:
                    cause = f"the tree's nodes are met with more than {MAX_PLACES:,} different beliefs"
                    raise LimitError(cause, "Declare the uncertainties, in place of the pasted posteriors.")
                if node in beliefs.sources:
                    continue
                ahead = self._revise(place, belief, evidence) if isinstance(node, Chance) else {}
                for index, child in live_branches(node):
                    if child and child in beliefs.affected:
                        seen = (
                            evidence | {(node.name, node.labels[index])}
                            if beliefs.is_linked(node)
                            else evidence
                        )
                        later = beliefs.stated.get(child, ahead.get(index, belief))
                        key = later, seen if child in asking else frozenset()
                        place.children[index] = asked[child].setdefault(key, _Place(child))
                    elif child:
                        self._untouched.append(child)

    def _revise(self, place: _Place, belief: Belief | None, evidence: Evidence) -> dict[int, Belief | None]:
        """Fill in the place's shares. Gives the new belief after each branch whose subtree states none."""
        node, beliefs, odds = place.node, self.beliefs, chances_of(place.node)
        live = dict(live_branches(node))
        known = {index: beliefs.stated[child] for index, child in live.items() if child in beliefs.stated}
        unknown = [index for index in live if index not in known]
        if unknown and (node in beliefs.extended or not beliefs.is_linked(node)):
            self._unlinked.add(node.name)
            if node not in beliefs.extended:
                return {}
        if belief is None:
            place.doubtful = list(live)
            return {}
        place.shares = {index: [odds[index] * p for p in found.p] for index, found in known.items()}
        if not unknown:
            return {}
        slack = belief.slack + rounding_of(*belief.p) + rounding_of(*odds) * len(known)
        slack += sum(odds[index] * (found.slack + rounding_of(*found.p)) for index, found in known.items())
        if len(unknown) > 1 and node not in beliefs.extended and (whole := self._from_elsewhere(evidence)):
            for index in unknown:
                if masses := self._from_elsewhere(evidence | {(node.name, node.labels[index])}):
                    place.shares[index] = [mass / (sum(whole) or 1) for mass in masses]
        self._share_the_rest(place, belief, [index for index in unknown if index not in place.shares], slack)
        return {
            index: None if index in place.doubtful else _normalised(place.shares[index], slack) or belief
            for index in unknown
        }

    def _share_the_rest(self, place: _Place, belief: Belief, indexes: Sequence[int], slack: float) -> None:
        """Whatever of the belief the other branches do not account for belongs to these."""
        node, beliefs, odds = place.node, self.beliefs, chances_of(place.node)
        rest = [p - sum(share[n] for share in place.shares.values()) for n, p in enumerate(belief.p)]
        if (least := min(rest)) < -slack - beliefs.leeway:
            outcome = quote(beliefs.outcomes[rest.index(least)])
            raise beliefs.influence(node, f"{outcome} is likelier below here than the other paths allow")
        self.rounding = max(self.rounding, -least)
        rest = [p if p > NOISE * belief.p[n] else 0.0 for n, p in enumerate(rest)]
        total = sum(odds[index] for index in indexes)
        place.shares |= {index: [p * odds[index] / total for p in rest] for index in indexes}
        if len(indexes) > 1 and sum(map(bool, rest)) > 1 and node not in beliefs.extended:
            place.doubtful = indexes
            self.doubt = self.doubt or beliefs.silence(node, indexes)


def with_odds(node: Fork, children: Sequence[Fork | None], odds: Sequence[float]) -> Fork:
    """The same node with other children and, if it is a chance node, these probabilities as its own."""
    followers = map(shorthand, odds or repeat(None), node.payoffs, children)
    return type(node)(node.name, Listing(node.labels, [*followers]))


def _normalised(share: Sequence[float], slack: float) -> Belief | None:
    total = sum(share)
    return Belief(tuple(p / total for p in share), slack / total) if total else None


def _leave_to_choice(node: Fork, indexes: Sequence[int]) -> Fork:
    branches, odds = node.branches, chances_of(node)
    options = [Branch(branches[n].label, branches[n].then, payoff=branches[n].payoff) for n in indexes]
    lump = Branch(options[0].label, Decision(node.name, options), p=min(sum(odds[n] for n in indexes), 1.0))
    return Chance(node.name, [*(branch for n, branch in enumerate(branches) if n not in indexes), lump])
