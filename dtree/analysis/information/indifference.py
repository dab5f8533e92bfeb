"""The price of information: the payment at which the decider is as well off with it as without.

With no utility, or an exponential one, a payment lowers the value one for one, so the price is the gain in
value. Under any other curve, paying changes the attitude to risk, and perhaps the choices. The price c then
solves CE(informed totals - c) = CE(baseline).
"""

from math import inf, isinf

from dtree.analysis.rollback import Rollback, optimal, roll_back
from dtree.analysis.situations import Situation, probabilities_of
from dtree.errors import AnalysisError, ModelError
from dtree.model.curves import AssessedUtility
from dtree.model.utility import Utility


def indifference_price(informed: Rollback, baseline: float, utility: Utility) -> float:
    from scipy.optimize import brentq

    sign = informed.inputs.model.sign
    gain = sign * (informed.value - baseline)

    def advantage(price: float, floor: float = -inf) -> float:
        return max(sign * (_value_after(informed, price, utility, floor) - baseline), -gain)

    if advantage(0.0) <= 0:
        return 0.0
    high = gain
    while advantage(high) > 0:
        high *= 2
    price = float(brentq(advantage, 0, high, xtol=1e-15 * high, maxiter=500))
    # Below its last point an assessed curve is unknown, though no higher than there. Both bounds must agree.
    floors = (
        [-inf, min(sign * x for x, _ in utility.points)] if isinstance(utility, AssessedUtility) else [-inf]
    )
    if any(abs(advantage(price, floor)) > 1e-7 * gain + 1e-12 * abs(baseline) for floor in floors):
        cause = "paying for this information could lead to a total that the utility curve does not reach"
        raise AnalysisError(cause, "Extend the curve to worse totals.")
    return price


def _value_after(informed: Rollback, price: float, utility: Utility, floor: float) -> float:
    """The informed tree's value after paying. A gain below `floor` counts as that, and one off the curve as
    ruin, which the decider avoids if there is a way."""
    inputs = informed.inputs
    sign, choose = inputs.model.sign, optimal(inputs)

    def rule(situation: Situation, worths: list[float]) -> float:
        odds = probabilities_of(situation, inputs)
        if odds is None:
            return float(choose(situation, worths))
        cash = getattr(situation, "cash", 0.0) - sign * price
        totals = [sign * max(sign * (cash + worth), floor) for p, worth in zip(odds, worths) if p]
        if any(map(isinf, totals)):
            return -sign * inf
        try:
            for total in totals:
                utility.check(total, sign)
        except ModelError:
            return -sign * inf
        return float(utility.certainty_equivalent([p for p in odds if p], totals, sign) - cash)

    return float(roll_back(inputs, informed.situations, rule).value) - sign * price
