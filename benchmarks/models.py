"""The survey's models. Each shape takes a size, which is about its number of branches.

All have the random variables x, y and p, and an uncertainty or a chance node called Market.
"""

from itertools import pairwise
from math import isqrt
from random import Random

from dtree import Chance, Decision, Distribution, Model, Table, Uncertainty, payoff

VARIABLES = {
    "x": Distribution("uniform", low=0.5, high=1.5),
    "y": Distribution("triangular", low=0.8, mode=1, high=1.5),
    "p": Distribution("beta", alpha=4, beta=4),
}
BRANCHES_PER_UNCERTAINTY = 100
"""So the survey's large models have 30 uncertainties."""


def amount(rng):
    """One payoff in ten moves with a variable."""
    number = round(rng.uniform(-100, 100), 2)
    return f"{number} * {rng.choice('xy')}" if rng.random() < 0.1 else number


def odds(rng, labels):
    weights = [rng.uniform(1, 9) for _ in labels]
    total = sum(weights)
    return {label: weight / total for label, weight in zip(labels, weights)}


def gamble(rng, followers):
    return Chance("Event", {f"E{n}": (p, followers[n]) for n, p in odds(rng, range(len(followers))).items()})


def choice(followers):
    return Decision("Choice", {f"C{n}": follower for n, follower in enumerate(followers)})


def or_sell(node):
    return Decision(
        "Start", {"Go": node, "Sell": Chance("Market", {"Up": ("p", 150), "Down": ("rest", -50)})}
    )


def wide(size, rng):
    """One decision among very many gambles."""
    return or_sell(choice([gamble(rng, [amount(rng) for _ in range(3)]) for _ in range(size // 4)]))


def deep(size, rng):
    """At each step, stop or risk going on."""
    node = amount(rng)
    for _ in range(size // 4):
        node = choice([amount(rng), Chance("Event", {"On": (0.99, node), "Off": (0.01, amount(rng))})])
    return or_sell(node)


def lopsided(size, rng, leaf=amount):
    """Random nodes of 2 to 6 branches, of which one takes most of what is left."""

    def grow(size):
        if size < 2:
            return leaf(rng)
        count = rng.randint(2, 6)
        shares = [0.7, *[0.3 / (count - 1)] * (count - 1)]
        followers = [grow((size - count) * share * 0.98) for share in shares]
        return choice(followers) if rng.random() < 0.3 else gamble(rng, followers)

    return or_sell(grow(size))


def shared(size, rng):
    """A recombining lattice, with an option to exercise at each step."""
    steps = isqrt(size // 2)
    level = [0] * (steps + 1)
    for step in reversed(range(steps)):
        moves = [Chance("Move", {"Up": (0.5, up), "Down": (0.5, down)}) for down, up in pairwise(level)]
        prices = (100 * 1.5 ** ((2 * ups - step) / steps**0.5) for ups in range(step + 1))
        level = [
            Decision(
                "Exercise?", {"Now": f"(140 * x - {price:.4f}) * {0.9 ** (step / steps):.6f}", "Wait": move}
            )
            for price, move in zip(prices, moves)
        ]
    return or_sell(level[0])


def formulas(size, rng):
    """Lopsided, and every payoff is a different curved formula."""

    def leaf(rng):
        a, b, years = rng.uniform(-50, 50), rng.uniform(-9, 9), rng.randint(1, 20)
        return f"{a:.2f} * x^2 + annuity({b:.2f}, y / 10, {years}) - max(0, 20 * p - {years})"

    return lopsided(size, rng, leaf)


def independent(size, rng, *, linked=False):
    """Declared uncertainties in a row. After each one, stop or go on."""
    row = [Uncertainty("Market", {"Up": "p", "Down": "rest"})]
    for n in range(max(size // BRANCHES_PER_UNCERTAINTY, 2) - 1):
        rows = {seen: odds(rng, ["Up", "Down"]) for seen in ("Up", "Down")}
        row.append(Uncertainty(f"U{n}", rows, given=row[-1]) if linked else Uncertainty(f"U{n}", rows["Up"]))
    node = "50 * x"
    for uncertainty in reversed(row):
        up, down = payoff(rng.randint(1, 9), then=node), payoff(f"-{rng.randint(1, 9)} * y", then=node)
        node = Decision("Go on?", {"Stop": 0, "Go": Chance(uncertainty, {"Up": up, "Down": down})})
    return node


def chain(size, rng):
    """The same, and each uncertainty depends on the one before."""
    return independent(size, rng, linked=True)


def market_and_test(states, results, rng):
    market = Uncertainty("Market", odds(rng, [f"{(n + 0.5) / states:.6f}" for n in range(states)]))
    labels = [f"R{n}" for n in range(results)]
    return market, Uncertainty("Test", {state: odds(rng, labels) for state in market.outcomes}, given=market)


def table(size, rng):
    """A square payoff table, with one experiment of three results."""
    market, test = market_and_test(side := isqrt(size), 3, rng)
    payoffs = {f"A{n}": {state: amount(rng) for state in market.outcomes} for n in range(side)}
    return Table(market, payoffs, {test: 1})


def levels(size, rng):
    """A state, and then a test with as many results."""
    market, test = market_and_test(isqrt(size), isqrt(size), rng)
    return Chance(market, {state: Chance(test, amount(rng)) for state in market.outcomes})


def build(shape, size):
    return Model(globals()[shape](size, Random(0)), variables=VARIABLES, title=shape.capitalize())
