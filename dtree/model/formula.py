"""Amounts: numbers, or formulas of the model's variables. A formula stays text until it is evaluated."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeAlias, TypeVar

from dtree.errors import FormulaError, ModelError, quote, suggest
from dtree.model.operations import OPERATIONS, Value, maths
from dtree.model.parser import Call, parse

Amount: TypeAlias = float | str

LARGEST = 1e100
"""No amount is larger, so sums along a path and their squares cannot overflow."""

T = TypeVar("T")


def as_amount(found: object) -> Amount:
    """Accept a formula or any kind of real number, such as a Fraction, a Decimal or NumPy's."""
    if type(found) is int or type(found) is float:
        return found
    if isinstance(found, str):
        return str(found)
    if hasattr(found, "__float__") and type(found).__name__ != "bool" and not getattr(found, "ndim", 0):
        return float(found)
    raise ModelError(f"expected a number or a formula, but found {quote(found)}")


def add_amounts(amounts: Iterable[Amount]) -> Amount:
    """The sum, as a formula if any term is one."""
    terms = [amount for amount in amounts if amount != 0]
    if not any(isinstance(term, str) for term in terms):
        return sum(term for term in terms if not isinstance(term, str))
    if len(terms) == 1:
        return terms[0]
    return " + ".join(map(_as_term, terms))


def _as_term(amount: Amount) -> str:
    last = parse(str(amount))[-1]
    loose = isinstance(last, Call) and last.name not in ("+", "-", "*", "/", "^", "negate")
    return f"({amount})" if loose else str(amount)


def names_in(amount: Amount | None) -> list[str]:
    """The variables that an amount refers to directly."""
    if not isinstance(amount, str) or is_rest(amount):
        return []
    return list(dict.fromkeys(item for item in parse(amount) if type(item) is str))


def is_rest(amount: object) -> bool:
    return isinstance(amount, str) and amount.strip().lower() == "rest"


def fold(text: str, number: Callable[[float], T], name: Callable[[str], T], call: Callable[..., T]) -> T:
    """Work through a formula from the inside out. `call` gets an operation's name, then its arguments."""
    results: list[T] = []
    for item in parse(text):
        if type(item) is not Call:
            results.append(name(item) if type(item) is str else number(item))  # type: ignore[arg-type]
        elif item.arity == 2:
            right = results.pop()
            results[-1] = call(item.name, results[-1], right)
        elif item.arity == 1:
            results[-1] = call(item.name, results[-1])
        else:
            results[-item.arity :] = [call(item.name, *results[-item.arity :])]
    return results[0]


def evaluate(amount: Amount, variables: Mapping[str, Value]) -> Value:
    """The amount as a float, or as an array if it uses a variable that is one. Never NaN or infinite."""
    if not isinstance(amount, str):
        if not -LARGEST < amount < LARGEST:
            hint = f"Give a finite number, smaller in size than {LARGEST:g}."
            raise ModelError(f"{quote(amount)} is not a usable amount", hint)
        return float(amount)
    try:
        value = fold(amount, float, variables.__getitem__, _apply)
    except KeyError as error:
        cause = f"the formula {quote(amount)} uses the unknown variable {quote(error.args[0])}"
        hint = suggest(error.args[0], variables) or 'Declare it under "variables".'
        raise FormulaError(cause, hint) from None
    usable = -LARGEST < value < LARGEST if type(value) is float else _surely_usable(value)
    if not usable and (failure := first_failure(abs(value) < LARGEST)) is not None:
        scenario = {name: in_scenario(variables[name], failure) for name in names_in(amount)}
        raise FormulaError(f"the formula {quote(amount)} {_diagnose(amount, scenario)}{when(scenario)}")
    return value


def _surely_usable(value: Value) -> bool:
    """A sum of squares is the quickest test. BLAS would start threads for a long one."""
    return bool(value.ndim == 1 and len(value) <= 10_000 and value.dot(value) < LARGEST * LARGEST)


def _apply(name: str, *arguments: Value) -> Value:
    return OPERATIONS[name].apply(*arguments)


def _diagnose(text: str, scenario: Mapping[str, float]) -> str:
    """Follow a missing value back to the operation that lost it."""

    def call(name: str, *arguments: tuple[float, str]) -> tuple[float, str]:
        value = _apply(name, *(number for number, _ in arguments))
        if name == "if" and not arguments[0][1]:
            return arguments[1 if arguments[0][0] else 2]
        faults = [fault for _, fault in arguments if fault] or [OPERATIONS[name].failure]
        return value, faults[0] if value != value else ""

    return (
        fold(text, lambda number: (number, ""), lambda name: (scenario[name], ""), call)[1] or "is too large"
    )


def first_failure(holds: Value) -> int | None:
    """The first scenario in which a condition is false, if there is one."""
    if type(holds) is bool:
        return None if holds else 0
    return None if holds.all() else int(holds.argmin())


def in_scenario(value: Value, index: int) -> float:
    return value if type(value) is float else float(value.flat[index])


def when(scenario: Mapping[str, float]) -> str:
    """The end of a message that gives the offending values."""
    values = ", ".join(f"{name} = {quote(value)}" for name, value in scenario.items())
    return f" when {values}" if values else ""


def quietly(values: Iterable[Value]) -> AbstractContextManager[Any]:
    """Silence NumPy's warnings: `evaluate` raises a better message, and only if the value is used."""
    library = maths(*values)
    return library.errstate(all="ignore") if hasattr(library, "errstate") else nullcontext()
