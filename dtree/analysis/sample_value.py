"""The expected loss that is left after a sample of n. EVSI is EVPI less this.

With w the prior, L the likelihood and R the regrets, it sums over the results r

    min over plans a of  H(r, a),    where  H(r, a) = sum over states s of  w(s) L(r | s) R(a, s).
"""

import math

import numpy

from dtree.analysis.grid import Floats
from dtree.analysis.likelihoods import Binomial
from dtree.analysis.regrets import Regrets


def binomial_losses(regrets: Regrets, largest: int) -> Floats:
    """For each n from 0 to `largest`, exactly.

    Dropping one trial at random from a sample of n leaves a sample of n - 1, so only the largest needs its
    likelihoods:  H(k of n - 1) = ((n - k) H(k of n) + (k + 1) H(k + 1 of n)) / n.
    """
    weighted = regrets.losses * regrets.weights
    joint = numpy.array(
        [weighted @ numpy.exp(Binomial(k, largest).log(regrets.values)) for k in range(largest + 1)]
    ).T.copy()
    counts, left = numpy.arange(1.0, largest + 1), numpy.empty(largest + 1)
    for n in range(largest, -1, -1):
        left[n] = joint.min(0).sum()
        rising = counts[:n] / max(n, 1)
        joint = joint[:, :-1] * rising[::-1] + joint[:, 1:] * rising
    return left


def normal_loss(regrets: Regrets, error: float) -> float:
    """For a sample mean with this standard error.

    Between the means at which the best plan changes, the sum is a difference of normal probabilities. Two
    plans are equally good at such a mean, so a small error in it has almost no effect.
    """
    from scipy.special import ndtr

    values, weights, losses, _ = regrets

    def best_at(means: Floats) -> Floats:
        logs = numpy.log(weights + 1e-300) - 0.5 * ((means[:, None] - values) / error) ** 2
        expected = numpy.exp(logs - logs.max(1, keepdims=True)) @ losses.T
        # Of plans that tie take the first, or rounding would make the choice flicker.
        return numpy.asarray((expected <= expected.min(1, keepdims=True) * (1 + 1e-10)).argmax(1))

    around = values[weights.argmax()] + error * numpy.linspace(-8, 8, 33)
    among = values[:: math.ceil(len(values) / 100)]
    means = numpy.unique([*around, *among, values[0] - 8 * error, values[-1] + 8 * error])
    plans = best_at(means)
    for _ in range(100):
        changes = numpy.flatnonzero(plans[1:] != plans[:-1])
        middles = (means[changes] + means[changes + 1]) / 2
        wide = (middles - means[changes] > 1e-6 * error) & (middles < means[changes + 1])
        if not wide.any():
            break
        places, more = changes[wide] + 1, middles[wide]
        means, plans = numpy.insert(means, places, more), numpy.insert(plans, places, best_at(more))
    below = ndtr((numpy.array([-math.inf, *middles, math.inf])[:, None] - values) / error)
    chosen = numpy.append(plans[changes], plans[-1]).astype(int)
    return float((numpy.diff(below, axis=0) * losses[chosen]).sum(0) @ weights)
