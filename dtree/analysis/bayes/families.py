"""The standard forms of the variables' distributions. `scipy.stats` has them, but is slow to import."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special


class Family(NamedTuple):
    """`log` and `cdf` hold only within the support."""

    support: tuple[float, float]
    sd: float
    log: Callable[[Any], Any]
    cdf: Callable[[Any], Any]


def _uniform() -> Family:
    return Family((0, 1), math.sqrt(1 / 12), np.zeros_like, float)


def _triangular(_low: float, peak: float, _high: float) -> Family:
    return Family(
        (0, 1),
        math.sqrt((1 - peak + peak * peak) / 18),
        lambda z: np.log(2 * np.fmin(z / peak, (1 - z) / (1 - peak))),
        lambda z: z * z / peak if z <= peak else 1 - (1 - z) ** 2 / (1 - peak),
    )


def _normal() -> Family:
    return Family((-math.inf, math.inf), 1, lambda z: -(z * z + math.log(math.tau)) / 2, special.ndtr)


def _lognormal(_mean: float, sd: float) -> Family:
    return Family(
        (0, math.inf),
        math.sqrt(math.expm1(sd * sd)) * math.exp(sd * sd / 2),
        lambda z: np.fmax(_normal().log(np.log(z) / sd) - np.log(z * sd), -math.inf),
        lambda z: special.ndtr(math.log(z) / sd),
    )


def _beta(a: float, b: float) -> Family:
    return Family(
        (0, 1),
        math.sqrt(a * b / (a + b + 1)) / (a + b),
        lambda z: special.xlogy(a - 1, z) + special.xlog1py(b - 1, -z) - special.betaln(a, b),
        lambda z: special.betainc(a, b, z),
    )


def _gamma(shape: float) -> Family:
    return Family(
        (0, math.inf),
        math.sqrt(shape),
        lambda z: special.xlogy(shape - 1, z) - z - math.lgamma(shape),
        lambda z: special.gammainc(shape, z),
    )


FAMILIES: dict[str, Callable[..., Family]] = {
    "uniform": _uniform,
    "triangular": _triangular,
    "normal": _normal,
    "lognormal": _lognormal,
    "beta": _beta,
    "gamma": _gamma,
}
"""By the names, and with the arguments, of `standard_form`."""
