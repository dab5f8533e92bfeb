"""The nodes of a tree. They are frozen and compared by identity, so one subtree can serve in many places.

A node keeps its branches as parallel tuples (`labels`, `payoffs`, `probabilities`, `children`), which is
what makes large trees quick to build and solve. `branches` gives the same as `Branch` values. A child of
None is the end of a path: a terminal's payoff joins the payoff of the branch that leads to it.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

from attrs import field, frozen

from dtree.errors import DtreeError, ModelError, quote, suggest
from dtree.model.formula import LARGEST, Amount, add_amounts, as_amount
from dtree.model.probability import TOLERANCE
from dtree.model.uncertainty import Uncertainty, as_text


class Displayed:
    """Shows itself in a notebook."""

    __slots__ = ()

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        from dtree.drawing.notebook import display

        return display(self)


@frozen(eq=False)
class Terminal(Displayed):
    """The end of a path. A number or a formula stands for one wherever a node can stand."""

    payoff: Amount = field(default=0, converter=as_amount)


@frozen(eq=False, init=False)
class Branch:
    """A label, a cash flow, a probability if the node has its own, and the node that follows, if any."""

    label: str
    then: "Fork | None"
    p: Amount | None
    payoff: Amount

    def __init__(
        self, label: str, then: "Follower | None" = None, *, p: Amount | None = None, payoff: Amount = 0
    ) -> None:
        last, child = (0, None) if then is None else _follow(then)
        p = None if p is None else as_amount(p)
        payoff = add_amounts([as_amount(payoff), last])
        self.__attrs_init__(as_text(label, "a label"), child, p, payoff)


@frozen(eq=False, init=False, repr=False)
class Fork(Displayed):
    """What decision and chance nodes have in common."""

    name: str
    labels: tuple[str, ...]
    payoffs: tuple[Amount, ...]
    children: tuple["Fork | None", ...]
    probabilities: tuple[Amount | None, ...] | None
    """None at a decision, and at a chance node that names a declared uncertainty."""
    uncertainty: Uncertainty | None
    ready: bool
    """Whether the payoffs and own probabilities are valid plain numbers, with nothing to evaluate."""

    @property
    def branches(self) -> tuple[Branch, ...]:
        stated = self.probabilities or [None] * len(self.labels)
        columns = zip(self.labels, self.children, stated, self.payoffs)
        return tuple(Branch(label, then, p=p, payoff=payoff) for label, then, p, payoff in columns)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}: {', '.join(self.labels)}>"


class Decision(Fork):
    """A choice: `Decision("Action", {"Ship": Chance(...), "Rework": 10})`."""

    __slots__ = ()

    def __init__(self, name: str, branches: "Mapping[str, Follower] | Iterable[Branch]") -> None:
        _fill(self, name, None, branches)


class Chance(Fork):
    """A draw from a declared uncertainty, or from the node's own probabilities.

    `Chance(condition, {"Good": 40, "Defective": -20})` gets P(outcome | all that the path has shown).
    `Chance(result, act)` lets `act` follow every outcome.
    `Chance("Weather", {"Rain": (0.3, -5), "Sun": ("rest", 12)})` holds as written.
    """

    __slots__ = ()

    def __init__(
        self, source: Uncertainty | str, branches: "Mapping[str, Any] | Iterable[Branch] | Follower"
    ) -> None:
        if not isinstance(source, Uncertainty):
            _fill(self, source, None, branches)
            return
        if isinstance(branches, Fork | Terminal | Branch | str) or not isinstance(branches, Iterable):
            branches = dict.fromkeys(source.outcomes, branches)
        _fill(self, source.name, source, branches)


Node: TypeAlias = Fork | Terminal
Follower: TypeAlias = Node | Branch | Amount
F = TypeVar("F", bound=Fork)


def payoff(amount: Amount, then: Follower = 0) -> Branch:
    """A cash flow on the way to what follows. A cost is a negative payoff."""
    return Branch("", then, payoff=amount)


def rebuild(node: F, payoffs: Iterable[Amount], children: Iterable[Fork | None]) -> F:
    """The same node with other payoffs or children."""
    copy = object.__new__(type(node))
    assemble(
        copy, node.name, node.uncertainty, node.labels, [*payoffs], [*children], node.probabilities or ()
    )
    return copy


def as_node(tree: Follower) -> Node:
    """A whole tree. A cash flow in front of the root moves onto the root's branches."""
    amount, root = _follow(tree)
    if root is None:
        return Terminal(amount)
    if amount == 0:
        return root
    return rebuild(root, (add_amounts([amount, own]) for own in root.payoffs), root.children)


def _follow(follower: object) -> tuple[Amount, Fork | None]:
    if isinstance(follower, Fork):
        return 0, follower
    if isinstance(follower, Branch):
        if follower.p is not None or follower.label:
            raise ModelError("a Branch with a label or a probability belongs in a list of branches")
        return follower.payoff, follower.then
    if isinstance(follower, Terminal):
        return follower.payoff, None
    try:
        return as_amount(follower), None
    except ModelError:
        hint = "Chance(uncertainty, ...) makes a node of it." if isinstance(follower, Uncertainty) else ""
        raise ModelError(
            f"expected a node, a number or a formula, but found {quote(follower)}", hint
        ) from None


def _fill(node: Fork, name: str, uncertainty: Uncertainty | None, branches: Any) -> None:
    """Read either way of giving branches. The common cases come first, and call nothing."""
    payoffs: list[Amount] = []
    children: list[Fork | None] = []
    stated: list[Amount | None] = []
    if type(branches) is not dict and not isinstance(branches, Mapping):
        listed = list(branches) if isinstance(branches, Iterable) else [None]
        if not all(isinstance(branch, Branch) for branch in listed):
            raise ModelError("expected a mapping of labels, or a list of Branch values", "", [str(name)])
        columns = ([getattr(branch, key) for branch in listed] for key in ("label", "payoff", "then", "p"))
        assemble(node, name, uncertainty, *columns)
        return
    try:
        for follower in branches.values():
            if type(follower) is tuple and len(follower) == 2:
                p, follower = follower
                stated.append(p)
            else:
                stated.append(None)
            kind = type(follower)
            if kind is float or kind is int:
                payoffs.append(follower)
                children.append(None)
            elif kind is Decision or kind is Chance:
                payoffs.append(0)
                children.append(follower)
            else:
                amount, child = _follow(follower)
                payoffs.append(amount)
                children.append(child)
    except DtreeError as error:
        raise error.within(str(name), str(list(branches)[len(children)])) from None
    assemble(node, name, uncertainty, branches, payoffs, children, stated)


_set_name, _set_labels, _set_payoffs, _set_children, _set_probabilities, _set_uncertainty, _set_ready = (
    vars(Fork)[slot].__set__
    for slot in ("name", "labels", "payoffs", "children", "probabilities", "uncertainty", "ready")
)


def assemble(
    node: Fork,
    name: str,
    uncertainty: Uncertainty | None,
    labels: Iterable[str],
    payoffs: Sequence[Any],
    children: Sequence[Fork | None],
    stated: Sequence[Any],
) -> None:
    """Give a new node its columns, and check their form.

    Numbers that are wrong only make the node not `ready`. They are reported when they are evaluated,
    because the path to the node is known then.
    """
    labels = tuple(labels)
    ready = True
    probabilities = None
    try:
        if not labels:
            raise ModelError("this node has no branches", "Give it branches, or end the path with a payoff.")
        try:
            name.join(labels).encode()
        except (TypeError, AttributeError, UnicodeError):
            as_text(name, "a node's name")
            for label in labels:
                as_text(label, "a label")
        for amount in payoffs:
            if type(amount) is str or not -LARGEST < amount < LARGEST:
                ready = False
        if uncertainty is None and type(node) is Chance:
            total = 0.0
            for p in stated:
                total += p if (type(p) is float or type(p) is int) and 0 <= p <= 1 else 2.0
            if not -TOLERANCE < total - 1 < TOLERANCE:
                ready = False
                stated = [None if p is None else as_amount(p) for p in stated]
            probabilities = tuple(stated)
        elif stated.count(None) != len(stated):
            _refuse_probability(uncertainty, next(label for label, p in zip(labels, stated) if p is not None))
        elif uncertainty is not None and labels != uncertainty.outcomes:
            _check_outcomes(uncertainty, labels)
    except DtreeError as error:
        raise error.within(str(name)) from None
    _set_name(node, name)
    _set_labels(node, labels)
    _set_payoffs(node, tuple(payoffs))
    _set_children(node, tuple(children))
    _set_probabilities(node, probabilities)
    _set_uncertainty(node, uncertainty)
    _set_ready(node, ready)


def _refuse_probability(uncertainty: Uncertainty | None, label: str) -> None:
    if uncertainty is None:
        hint = "Remove it, or make this a chance node."
        raise ModelError("a decision's branch has a probability", hint, [label])
    hint = "Remove it: the declared uncertainty supplies it."
    raise ModelError("this branch has a probability of its own", hint, [label])


def _check_outcomes(uncertainty: Uncertainty, labels: tuple[str, ...]) -> None:
    unused = set(uncertainty.outcomes)
    for label in labels:
        if label in unused:
            unused.remove(label)
        elif label in uncertainty.outcomes:
            raise ModelError(f"the outcome {quote(label)} has two branches")
        else:
            cause = f"{quote(label)} is not an outcome of {quote(uncertainty.name)}"
            raise ModelError(cause, suggest(label, uncertainty.outcomes))
