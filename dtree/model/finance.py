"""Life-cycle costs. Formulas call these by the same names. Each takes numbers, or NumPy arrays of them."""

from dtree.errors import ModelError, quote
from dtree.model.formula import LARGEST, first_failure, in_scenario, quietly, when
from dtree.model.operations import FUNCTIONS, Value, maths


def present_worth(amount: Value, rate: Value, years: Value) -> Value:
    """What an amount due in `years` is worth today: F / (1 + i)^n. Write a rate of 4% as 0.04."""
    return _checked("present_worth", amount=amount, rate=rate, years=years)


def annuity(payment: Value, rate: Value, years: Value) -> Value:
    """What a payment at the end of each year is worth today: A (1 - (1 + i)^-n) / i, or A n at rate 0."""
    return _checked("annuity", payment=payment, rate=rate, years=years)


def convert_price(amount: Value, from_index: Value, to_index: Value) -> Value:
    """An amount in the prices of another year, given the price index of each."""
    return _checked("convert_price", amount=amount, from_index=from_index, to_index=to_index)


def _checked(name: str, **arguments: object) -> Value:
    values = [_as_value(name, key, found) for key, found in arguments.items()]
    try:
        values = values if all(type(x) is float for x in values) else maths(*values).broadcast_arrays(*values)
    except ValueError:
        raise ModelError(f"the arrays given to {name} differ in length") from None
    with quietly(values):
        result = FUNCTIONS[name].apply(*values)
    if (index := first_failure(abs(result) < LARGEST)) is not None:
        scenario = {key: in_scenario(value, index) for key, value in zip(arguments, values)}
        finite = all(abs(value) < LARGEST for value in scenario.values())
        cause = FUNCTIONS[name].failure if finite else f"gives {name} a number that is not finite"
        raise ModelError(f"this call {cause}{when(scenario)}")
    return result


def _as_value(name: str, key: str, found: Value) -> Value:
    try:
        if isinstance(found, list | tuple) or getattr(found, "ndim", False):
            return maths(found).asarray(found, float)
        if not isinstance(found, str | bool):
            return float(found)
    except (TypeError, ValueError, OverflowError):
        pass
    raise ModelError(f"the {key} of {name} must be a number or an array of them, but is {quote(found)}")
