"""A variable that is known only as a probability distribution."""

from collections.abc import Callable
from typing import NamedTuple

from attrs import frozen

from dtree.errors import ModelError, located
from dtree.model.formula import Amount, as_amount, evaluate
from dtree.model.keys import check_keys, look_up


class _Kind(NamedTuple):
    parameters: tuple[str, ...]
    mean: Callable[..., float]
    holds: Callable[..., bool]
    rule: str


def _peaked(weight: float) -> _Kind:
    return _Kind(
        ("low", "mode", "high"),
        lambda low, mode, high: (low + weight * mode + high) / (weight + 2),
        lambda low, mode, high: low <= mode <= high and low < high,
        "low <= mode <= high, and low < high",
    )


KINDS = {
    "uniform": _Kind(("low", "high"), lambda a, b: (a + b) / 2, lambda a, b: a < b, "low < high"),
    "triangular": _peaked(1),
    "pert": _peaked(4),
    "normal": _Kind(("mean", "sd"), lambda mean, _: mean, lambda _, sd: sd > 0, "sd > 0"),
    "lognormal": _Kind(("mean", "sd"), lambda mean, _: mean, lambda *both: min(both) > 0, "mean, sd > 0"),
    "beta": _Kind(
        ("alpha", "beta"), lambda a, b: a / (a + b), lambda *both: min(both) > 0, "alpha, beta > 0"
    ),
    "gamma": _Kind(("shape", "scale"), lambda a, b: a * b, lambda *both: min(both) > 0, "shape, scale > 0"),
}


@frozen(init=False)
class Distribution:
    """`Distribution("triangular", low=1, mode=1.2, high=1.5)`.

    `value` is the base value, which `solve` uses; without it the mean serves. A lognormal's `mean` and `sd`
    are those of the variable itself, not of its logarithm.
    """

    kind: str
    parameters: dict[str, float]
    value: Amount | None

    def __init__(self, kind: str, /, *, value: Amount | None = None, **parameters: Amount) -> None:
        kind = kind.lower() if isinstance(kind, str) else kind
        names, _, holds, rule = look_up(kind, KINDS, "distribution")
        check_keys(parameters, names, ["value"])
        numbers = {}
        for name in names:
            with located(name):
                numbers[name] = evaluate(as_amount(parameters[name]), {})
        if not holds(*numbers.values()):
            found = ", ".join(f"{name} = {number:g}" for name, number in numbers.items())
            raise ModelError(f"a {kind} distribution needs {rule}, but has {found}")
        base = None if value is None else as_amount(value)
        self.__attrs_init__(kind, numbers, base)

    @property
    def mean(self) -> float:
        return KINDS[self.kind].mean(*self.parameters.values())
