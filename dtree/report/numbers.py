"""Numbers rounded for reading."""

import math
import re
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Self

from attrs import evolve, frozen

MINUS = "−"
_CURRENCY = re.compile(r"([A-Z]{0,2}[$£€¥₹₩₽₺₪฿₦₫])(.*)", re.DOTALL)
_MOST_DECIMALS = 12
_WIDE = Context(prec=400, rounding=ROUND_HALF_UP)


def tidy(value: float) -> float:
    """26.25 for 26.249999999999996: the short decimal, if one lies within a few units of the last bit."""
    short = float(f"{value:.12g}")
    return (short if abs(short - value) <= 1e-15 * abs(value) else float(value)) + 0.0


def format_number(value: float, decimals: int) -> str:
    """Halves round up, as on paper, and nothing rounds to minus zero."""
    rounded = _WIDE.quantize(Decimal(f"{value:.15g}"), Decimal(1).scaleb(-decimals))
    return f"{MINUS if rounded < 0 else ''}{rounded.copy_abs():,f}"


def format_probability(p: float, decimals: int = 4) -> str:
    """Without trailing zeros, and with more digits where rounding would claim certainty or impossibility."""
    if 0 < p < 1e-6:
        return f"{p:.1e}".replace("e-0", "e-").replace("-", MINUS)
    if 1e-12 < (doubt := min(p, 1 - p)) < 10.0 ** (1 - decimals):
        decimals = 1 - math.floor(math.log10(doubt))
    text = format_number(p, decimals)
    return text.rstrip("0").rstrip(".") if "." in text else text


@frozen
class Money:
    """Writes amounts alike: `Money("$", 2)(-20)` is "−$20.00", and `Money("days", 0)(3)` is "3 days"."""

    unit: str = ""
    decimals: int = 2

    @classmethod
    def fitting(cls, amounts: Iterable[float | None], unit: str = "") -> Self:
        """With the fewest decimals that show these amounts exactly, or else to about four digits."""
        sizes = sorted({abs(amount) for amount in amounts if amount})
        sizes = [size for size in sizes if size > 1e-12 * sizes[-1]]
        if not sizes:
            return cls(unit, 0)
        typical = sizes[len(sizes) // 2]
        most = 0 if typical >= 10_000 else min(max(2, 2 - math.floor(math.log10(typical))), _MOST_DECIMALS)
        for decimals in range(most):
            if all(abs(round(size, decimals) - size) <= 1e-12 * size for size in sizes):
                cents = decimals == 1 and (currency := _CURRENCY.fullmatch(unit)) and not currency[2]
                return cls(unit, 2 if cents else decimals)
        return cls(unit, most)

    @property
    def bare(self) -> Self:
        """For a table or a diagram that states a long unit once. A currency sign alone is kept."""
        currency = _CURRENCY.fullmatch(self.unit)
        return self if currency and len(currency[2]) <= 2 else evolve(self, unit="")

    def __call__(self, amount: float) -> str:
        text = format_number(amount, self.decimals)
        if currency := _CURRENCY.fullmatch(self.unit):
            digits = text.removeprefix(MINUS)
            return f"{text.removesuffix(digits)}{currency[1]}{digits}{currency[2]}"
        return f"{text} {self.unit}".rstrip()
