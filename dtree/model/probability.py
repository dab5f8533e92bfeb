"""One set of probabilities: evaluate them, share out the rest, and check that they add up."""

from collections.abc import Mapping, Sequence

from dtree.errors import DtreeError, ModelError, quote
from dtree.model.formula import Amount, evaluate, first_failure, in_scenario, is_rest, names_in, when
from dtree.model.operations import Value

TOLERANCE = 1e-9
"""Room for floating-point error, and none for rounding by hand: thirds typed as 0.333 shift an EVSI."""


def evaluate_probabilities(
    labels: Sequence[str], stated: Sequence[Amount | None], variables: Mapping[str, Value]
) -> list[Value]:
    def require(holds: Value, value: Value, cause: str, hint: str) -> None:
        if (index := first_failure(holds)) is not None:
            used = (name for p in stated for name in names_in(p) if name in variables)
            scenario = {name: in_scenario(variables[name], index) for name in used}
            raise ModelError(cause.format(quote(in_scenario(value, index))) + when(scenario), hint)

    if all(p is None for p in stated):
        hint = 'Give each branch a "p", or declare an uncertainty of this name.'
        raise ModelError("this chance node has no probabilities", hint)
    values: dict[int, Value] = {}
    for index, (label, p) in enumerate(zip(labels, stated)):
        if is_rest(p):
            continue
        try:
            if p is None:
                raise ModelError("this branch has no probability", 'Give it a "p", which may be "rest".')
            value = evaluate(p, variables)
            hint = 'A probability lies between 0 and 1. Write a percentage as "25%".'
            require((value > -TOLERANCE) & (value < 1 + TOLERANCE), value, "the probability is {}", hint)
        except DtreeError as error:
            raise error.within(label) from None
        values[index] = abs(value)
    total = sum(values.values(), 0.0)
    if len(values) == len(stated):
        near = abs(in_scenario(total, 0) - 1) < 0.025
        hint = 'Write a third as "1/3", or let' if near else "Correct them, or let"
        hint += ' one branch take the "rest".'
        require(abs(total - 1) < TOLERANCE, total, "probabilities add up to {}, not 1", hint)
        return list(values.values())
    cause = 'probabilities add up to {} before the "rest"'
    require(total < 1 + TOLERANCE, total, cause, "Lower them, so that they leave something over.")
    # The product clears what rounding leaves of 1 - 0.7 - 0.2 - 0.1.
    rest = abs(1 - total) * (1 - total > 4e-16) / (len(stated) - len(values))
    return [values.get(index, rest) for index in range(len(stated))]
