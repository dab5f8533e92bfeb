"""The informed tree: the uncertainties to be learned, put in front of the first decision."""

from collections.abc import Iterator, Mapping, Sequence
from math import prod

from attrs import define, evolve, field, frozen

from dtree.analysis.information.foresight import Foresight, with_odds
from dtree.analysis.information.learnable import learnable
from dtree.analysis.information.links import linked_names, live_forks
from dtree.analysis.information.pasted import Beliefs, chances_of
from dtree.analysis.rollback import roll_model
from dtree.analysis.situations import Situation, node_of, probabilities_of
from dtree.analysis.unfolding import unfold
from dtree.errors import AnalysisError, LimitError, quote
from dtree.model.formula import Amount, add_amounts
from dtree.model.inputs import Inputs
from dtree.model.model import Model, with_tree
from dtree.model.nodes import Branch, Chance, Decision, Fork, Node, rebuild
from dtree.model.traversal import children_first
from dtree.model.uncertainty import with_ancestors

MAX_COPIED_NODES = 500_000


@frozen(eq=False)
class Informed:
    model: Model
    front: frozenset[Fork]
    """The chance nodes that were put in front. Below them the tree has the shape that it had."""
    assumed: tuple[str, ...] = ()
    rounding: float = 0.0
    guessed: bool = False
    """Whether probabilities that the tree leaves open were filled in, where they cannot change the value."""


def pasted_names(model: Model, names: Sequence[str]) -> list[str]:
    """Those of the names that chance nodes with their own probabilities say something about."""
    own = {node.name for node in model.forks if node.probabilities}
    if not own:
        return []
    forks, pasted = live_forks(model.forks[-1]), []
    for name in names:
        if name in own or any(_pasted_after(model, name, other) for other in linked_names(forks, name) & own):
            pasted.append(name)
        elif clash := [u.name for u in with_ancestors([model.uncertainties[name]]) if u.name in own]:
            cause = f"{quote(name)} depends on {quote(clash[0])}, whose nodes have their own probabilities"
            raise AnalysisError(cause, "Let those nodes name the declared uncertainty.")
    return pasted


def _pasted_after(model: Model, test: str, state: str) -> bool:
    """Whether a state's own probabilities are posteriors after a declared test, and agree with its prior."""
    try:
        beliefs = Beliefs(_with_own_probabilities(model), state, independent=False, leeway=0)
    except AnalysisError:
        return False
    return any(node and node.name == test and belief.slack for node, belief in beliefs.stated.items())


def inform(model: Model, names: Sequence[str], *, independent: bool = False) -> Informed:
    pasted = pasted_names(model, names)
    tree: Node = model.tree
    front: list[Fork] = []
    for name in reversed(names):
        if name not in pasted:
            front.append(tree := Chance(model.uncertainties[name], tree))
    informed = with_tree(model, tree)
    if not pasted:
        return Informed(informed, frozenset(front))
    root = _with_own_probabilities(informed)
    for name in pasted if len(pasted) > 1 else ():
        # A decision's influence is looked for here, while the figures are still as they were typed.
        Beliefs(root, name, independent=independent, leeway=0)
    forks = live_forks(root) if len(names) > 1 else []
    links = {name: linked_names(forks, name) - {*names} for name in pasted}
    learner = _Learner(independent, links)
    bare = evolve(model, tree=0, uncertainties=(), subtrees={})
    try:
        informed = with_tree(bare, learner.learn(root, len(front), pasted))
    except AnalysisError as refusal:
        raise learner.doubt or refusal from None
    if learner.doubt:
        # If the decider could gain nothing even by choosing how the doubts fall, they do not matter.
        try:
            hope = with_tree(bare, _Learner(independent, links, hopeful=True).learn(root, len(front), pasted))
        except AnalysisError:
            raise learner.doubt from None
        value, bound = roll_model(informed).value, roll_model(hope).value
        if abs(bound - value) > 1e-11 * max(abs(bound), abs(value)):
            raise learner.doubt
    assumed = tuple(name for name in learnable(model) if name in learner.assumed and name not in names)
    return Informed(informed, frozenset(learner.front), assumed, learner.rounding, learner.doubt is not None)


def _with_own_probabilities(model: Model) -> Fork:
    """The tree with each probability and posterior written out as a number."""
    inputs = Inputs(evolve(model, utility=None))
    made: dict[Situation | None, Fork | None] = {None: None}
    for situation in unfold(inputs):
        children = [made[child] for child in situation.children]
        made[situation] = root = with_odds(
            node_of(situation), children, probabilities_of(situation, inputs) or ()
        )
    return root


@define
class _Learner:
    """Learns names with their own probabilities in turn, each in the tree that the last has left."""

    independent: bool
    links: Mapping[str, set[str]]
    """For each name, those that it bears on in the whole tree and that are not learned themselves."""
    hopeful: bool = False
    front: list[Fork] = field(factory=list)
    assumed: set[str] = field(factory=set)
    doubt: AnalysisError | None = None
    rounding: float = 0.0
    leeway: float = 0.0

    def learn(self, root: Fork, levels: int, names: Sequence[str], copies: int = 1) -> Fork:
        """`levels` chance levels are in front already."""
        if levels:
            copies *= len(root.children)
            below = zip(chances_of(root), root.children)
            children = [self.learn(c, levels - 1, names, copies) if p and c else c for p, c in below]
            self.front.append(rebuild(root, root.payoffs, children))
            return self.front[-1]
        forks = live_forks(root) if names else []
        met = {n.name: len(n.labels) for n in reversed(forks) if isinstance(n, Chance) and n.name in names}
        if any(isinstance(node, Decision) and len(node.children) > 1 for node in forks):
            self._check_absent([name for name in names if name not in met], forks)
        if not met:
            return root
        if copies * prod(met.values()) * len(forks) > MAX_COPIED_NODES:
            cause = f"the informed tree would have more than {MAX_COPIED_NODES:,} nodes"
            raise LimitError(cause, "Ask about fewer uncertainties at once, or declare them.")
        foresight = self._first_defined(root, list(met))
        name, outcomes = foresight.beliefs.name, foresight.beliefs.outcomes
        self.assumed |= foresight.assumed
        self.doubt, self.rounding = self.doubt or foresight.doubt, max(self.rounding, foresight.rounding)
        # Revised figures no longer show how they were rounded, and a small prior has enlarged the error.
        self.leeway = max(self.leeway, 10 * foresight.coarseness)
        others = [other for other in met if other != name]
        branches = []
        for number, (outcome, p) in enumerate(zip(outcomes, foresight.prior.p)):
            if p:
                tree = foresight.given(number, hopeful=self.hopeful)
                branches.append(Branch(outcome, self.learn(tree, 0, others, copies * len(outcomes)), p=p))
        self.front.append(Chance(name, branches))
        return self.front[-1]

    def _check_absent(self, names: Sequence[str], forks: Sequence[Fork]) -> None:
        """A name that these nodes never meet can be passed over only if it tells nothing about them."""
        present = {node.name for node in forks if isinstance(node, Chance)}
        for name in names:
            if linked := sorted(self.links[name] & present):
                cause = (
                    f"the tree does not say what {quote(name)} would have been on the paths without it, "
                    f"where it would tell of {quote(linked[0])}"
                )
                raise AnalysisError(cause, "Declare it as an uncertainty, or show it on those paths.")

    def _first_defined(self, root: Fork, names: Sequence[str]) -> Foresight:
        """One name may be undefined until another is known, so take first whichever has an answer."""
        refusals, doubtful = [], []
        for name in names:
            try:
                found = Foresight(Beliefs(root, name, independent=self.independent, leeway=self.leeway))
            except AnalysisError as refusal:
                refusals.append(refusal)
                continue
            if not found.doubt:
                return found
            doubtful.append(found)
        if doubtful:
            return doubtful[0]
        raise refusals[0]


def settled(informed: Informed) -> Model:
    """The informed tree as textbooks draw it, without the nodes whose outcome is known by then.

    That takes one copy of the tree for each outcome. Where they would be too many, the nodes stay.
    """
    model = informed.model
    if not informed.front:
        return model
    size = 0
    for below in _ends(model.forks[-1], informed.front):
        size += len(children_first(below)) if below else 1
        if size > MAX_COPIED_NODES:
            return model

    def copy(node: Fork | None, known: Mapping[str, str]) -> tuple[Amount, Fork | None]:
        if node is None or node not in informed.front:
            return _settle(node, known)
        after = [copy(child, {**known, node.name: at}) for at, child in zip(node.labels, node.children)]
        payoffs = [add_amounts([own, later]) for own, (later, _) in zip(node.payoffs, after)]
        return 0, rebuild(node, payoffs, [child for _, child in after])

    return with_tree(model, copy(model.forks[-1], {})[1] or 0)


def _ends(node: Fork | None, front: frozenset[Fork]) -> Iterator[Fork | None]:
    if node is None or node not in front:
        yield node
    else:
        for child in node.children:
            yield from _ends(child, front)


def _settle(root: Fork | None, known: Mapping[str, str]) -> tuple[Amount, Fork | None]:
    """What follows once these outcomes are known: a cash flow, and a node."""
    made: dict[Fork | None, tuple[Amount, Fork | None]] = {None: (0, None)}
    for node in children_first(root) if root else ():
        payoffs = [add_amounts([own, made[child][0]]) for own, child in zip(node.payoffs, node.children)]
        children = tuple(made[child][1] for child in node.children)
        if isinstance(node, Chance) and (outcome := known.get(node.name)) in node.labels:
            index = node.labels.index(outcome)
            made[node] = payoffs[index], children[index]
        else:
            made[node] = 0, node if children == node.children else rebuild(node, payoffs, children)
    return made[root]
