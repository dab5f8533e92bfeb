"""Numbers as spreadsheets show them: 25%, 1/3, $1,200, (500), −3 and 1.234,5 €.

"1,200" is twelve hundred with a decimal point, and 1.2 with a decimal comma. So a cell gives a reading for
each decimal mark that fits it, and the cells of a table together settle which mark it uses.
"""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from dtree.errors import FileError, quote
from dtree.model.formula import Amount

_LONGEST = 60
_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # Full-width digits and signs.
_PLAIN |= dict.fromkeys(map(ord, "−–‐‑"), ord("-")) | {ord("’"): ord("'")}
_CURRENCY = r"(?:[A-Z]{0,2}[$£€¥₹₩₽₺₪฿₦₫]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|zł|kr\.?)"
_SHAPE = re.compile(r"(?P<before>[^0-9]*?)(?P<digits>[.,]?[0-9](?:[-+0-9.,' eE/]*[0-9])?)(?P<after>[^0-9]*)")
_SIGNS = {("", ""): "", ("+", ""): "", ("-", ""): "-", ("", "-"): "-", ("(", ")"): "-"}
_DIGITS = {
    mark: re.compile(
        rf"(?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?P<gap>[{other} '])(?:[0-9]{{3}}(?P=gap))*[0-9]{{3}}{lakhs})"
        rf"(?:[{mark}](?P<part>[0-9]+))?(?P<power>[eE][-+]?[0-9]{{1,3}})?"
    )
    for mark, other, lakhs in [(".", ",", "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"), (",", ".", "")]
}
_MARKS = {".": "a decimal point", ",": "a decimal comma"}


class Number(NamedTuple):
    readings: dict[str, Amount]
    """The value under each decimal mark that the text allows."""
    currency: str = ""
    percent: bool = False


@lru_cache(maxsize=1 << 16)
def read_number(value: str | float) -> Number | None:
    """None for what is not a number."""
    if not isinstance(value, str):
        return Number(dict.fromkeys(_MARKS, value))
    if len(value) > _LONGEST:
        return None
    text = value.translate(_PLAIN)
    if zero := re.fullmatch(rf"({_CURRENCY}) ?-|- ?({_CURRENCY})", text):  # The accounting format's 0.
        return Number(dict.fromkeys(_MARKS, 0), zero[1] or zero[2])
    currency = found[0] if (found := re.search(_CURRENCY, text)) else ""
    if not (shape := _SHAPE.fullmatch(text.replace(currency, " ", 1) if currency else text)):
        return None
    before, after = shape["before"].replace(" ", ""), shape["after"].replace(" ", "")
    percent = "%" in after
    if (sign := _SIGNS.get((before, after.replace("%", "", 1)))) is None:
        return None
    if re.fullmatch(r"[0-9]+ ?/ ?[0-9]+", shape["digits"]) and not percent:
        return Number(dict.fromkeys(_MARKS, sign + shape["digits"].replace(" ", "")), currency)
    readings: dict[str, Amount] = {}
    for mark, pattern in _DIGITS.items():
        if parts := pattern.fullmatch(shape["digits"]):
            whole = re.sub("[^0-9]", "", parts["whole"])
            exact = Decimal(f"{sign}0{whole}.{parts['part'] or 0}{parts['power'] or ''}").scaleb(-2 * percent)
            readings[mark] = plain(float(exact))
    if currency in ("$", "£") and "," in text and len(readings) == 2:
        del readings[","]  # Nobody means a dollar and twenty cents by $1,200.
    return Number(readings, currency, percent) if readings else None


def plain(number: float) -> float:
    """40 for 40.0, so that a converted file reads as the sheet did."""
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def decimal_mark(cells: Iterable[tuple[str, str | float]], usual: str) -> str:
    """The mark that these (place, value) pairs use. `usual`, if there is one, serves where none shows it."""
    shown: dict[str, tuple[str, str | float]] = {}
    doubtful = None
    for place, value in cells:
        readings = number.readings if (number := read_number(value)) else {}
        if len(readings) == 1:
            shown.setdefault(next(iter(readings)), (place, value))
        elif readings and readings["."] != readings[","]:
            doubtful = doubtful or (place, value, readings)
    if len(shown) == 2:
        (mark, (first_place, first)), (other, (place, value)) = shown.items()
        cause = (
            f"{quote(value)} needs {_MARKS[other]}, but {quote(first)} in {first_place} needs {_MARKS[mark]}"
        )
        raise FileError(cause, "Write all numbers in one way.", [place])
    if doubtful and not shown and not usual:
        place, value, readings = doubtful
        low, high = sorted(readings.values(), key=lambda reading: abs(float(reading)))
        hint = "Leave out the thousands separator or, if these are decimals, add a 0 to them."
        raise FileError(f"{quote(value)} could be {quote(high)} or {quote(low)}", hint, [place])
    return next(iter(shown), usual or ".")
