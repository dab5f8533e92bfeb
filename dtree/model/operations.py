"""The operators and functions that a formula may use. This table is all that a formula can do.

Each works on floats, and on NumPy arrays with one entry a scenario. Where there is no value (1/0, log 0,
an overflow) the result is NaN. NaN passes through everything but the unused side of a conditional.
"""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

Value: TypeAlias = Any
"""A float, or a NumPy array of floats with one entry a scenario."""

_ROUNDING = 4e-16


class Operation(NamedTuple):
    apply: Callable[..., Value]
    fewest: int = 2
    most: float = 2
    failure: str = "is too large"


def maths(*values: Value) -> Any:
    """`math` for floats and `numpy` for arrays. A plain solve never waits for NumPy's import."""
    for value in values:
        if type(value) is not float:
            import numpy

            return numpy
    return math


def choose_where(condition: Value, if_true: Value, if_false: Value) -> Value:
    if type(condition) is bool:
        return if_true if condition else if_false
    return maths(condition).where(condition, if_true, if_false)


def _guarded(compute: Callable[..., Value]) -> Callable[..., Value]:
    """Make `compute` give NaN, where floats would raise and arrays would hold infinity."""

    def apply(*values: Value) -> Value:
        try:
            result = compute(*values)
        except (ArithmeticError, ValueError):
            return math.nan
        return result + 0.0 * result

    return apply


def _named(name: str) -> Callable[..., Value]:
    return _guarded(lambda *values: getattr(maths(*values), name)(*values) + 0.0 * values[0] * values[-1])


def _add(left: Value, right: Value) -> Value:
    """Terms that cancel give 0, as in a spreadsheet, so that 0.3 - 0.1 - 0.2 ties with 0."""
    total = left + right
    if type(total) is float:
        return 0.0 if abs(total) < _ROUNDING * abs(left) else total
    return _cancelled(total, left, right)


def _subtract(left: Value, right: Value) -> Value:
    return _add(left, -right) if type(right) is float else _cancelled(left - right, left, right)


def _cancelled(total: Value, left: Value, right: Value) -> Value:
    """Only two arrays can cancel over a whole range of scenarios, so only they pay for the test."""
    if type(left) is float or type(right) is float:
        return total
    return choose_where(abs(total) < _ROUNDING * abs(left), 0.0, total)


def _test(holds: Callable[[Value, Value], Value]) -> Operation:
    return Operation(lambda left, right: holds(left, right) + 0.0 * left + 0.0 * right)


def _equal(left: Value, right: Value) -> Value:
    return abs(left - right) <= _ROUNDING * abs(left)


def _extreme(beats: Callable[[Value, Value], Value]) -> Operation:
    def better(left: Value, right: Value) -> Value:
        return choose_where(beats(left, right) | (left != left), left, right)

    return Operation(lambda *values: reduce(better, values), 1, math.inf)


def _conditional(condition: Value, if_true: Value, if_false: Value) -> Value:
    return choose_where(condition != 0, if_true, if_false) + 0.0 * condition


def _whole(name: str, side: int) -> Operation:
    """A rounding error does not tip the result: 0.07 * 100 is a hair over 7, and its ceiling is 7."""
    rounded = _named(name)

    def apply(value: Value) -> Value:
        whole = rounded(value)
        return whole - side * (_equal(value, whole - side) & (value != whole))

    return Operation(apply, 1, 1)


_natural_log = _named("log")
_log1p = _named("log1p")
_divide = _guarded(operator.truediv)


def _log(value: Value, base: Value = None) -> Value:
    return _natural_log(value) if base is None else _divide(_natural_log(value), _natural_log(base))


def _present_worth(amount: Value, rate: Value, years: Value) -> Value:
    return amount * maths(rate, years).exp(-years * _log1p(rate))


def _annuity(payment: Value, rate: Value, years: Value) -> Value:
    """`expm1` keeps the factor exact as the rate nears 0, where it becomes the number of years."""
    factor = -maths(rate, years).expm1(-years * _log1p(rate)) / (rate + (rate == 0))
    return payment * choose_where(years >= 0, factor + years * (rate == 0), math.nan)


def _convert_price(amount: Value, from_index: Value, to_index: Value) -> Value:
    return choose_where((from_index > 0) & (to_index > 0), amount * to_index / from_index, math.nan)


_NOT_POSITIVE = "takes the logarithm of a number that is not positive"

OPERATORS = {
    "+": Operation(_add),
    "-": Operation(_subtract),
    "*": Operation(operator.mul),
    "/": Operation(_divide, failure="divides by zero"),
    "^": Operation(_named("pow"), failure="has a power that is too large, or has no real value"),
    "negate": Operation(operator.neg, 1, 1),
    "==": _test(_equal),
    "!=": _test(lambda left, right: _equal(left, right) ^ True),
    "<": _test(lambda left, right: (left < right) & (_equal(left, right) ^ True)),
    ">": _test(lambda left, right: (left > right) & (_equal(left, right) ^ True)),
    "<=": _test(lambda left, right: (left < right) | _equal(left, right)),
    ">=": _test(lambda left, right: (left > right) | _equal(left, right)),
    "and": _test(lambda left, right: (left != 0) & (right != 0)),
    "or": _test(lambda left, right: (left != 0) | (right != 0)),
    "not": Operation(lambda value: (value == 0) + 0.0 * value, 1, 1),
}

FUNCTIONS = {
    "if": Operation(_conditional, 3, 3),
    "min": _extreme(operator.lt),
    "max": _extreme(operator.gt),
    "abs": Operation(abs, 1, 1),
    "exp": Operation(_named("exp"), 1, 1),
    "log": Operation(_log, 1, 2, _NOT_POSITIVE),
    "sqrt": Operation(_named("sqrt"), 1, 1, "takes the square root of a negative number"),
    "floor": _whole("floor", -1),
    "ceil": _whole("ceil", 1),
    "sin": Operation(_named("sin"), 1, 1),
    "cos": Operation(_named("cos"), 1, 1),
    "present_worth": Operation(_guarded(_present_worth), 3, 3, "discounts at -100% or less, or overflows"),
    "annuity": Operation(
        _guarded(_annuity), 3, 3, "has an annuity at -100% or less, for negative years, or too large"
    ),
    "convert_price": Operation(_guarded(_convert_price), 3, 3, "has a price index that is not positive"),
}

OPERATIONS = OPERATORS | FUNCTIONS
