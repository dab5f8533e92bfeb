from decimal import ROUND_HALF_UP, Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtree.report.numbers import Money, format_count, format_fraction, format_number, format_percentage


@given(st.decimals(-(10**9), 10**9, places=4), st.integers(0, 5))
def test_rounding_is_that_of_paper(value, decimals):
    expected = value.quantize(Decimal(1).scaleb(-decimals), ROUND_HALF_UP) + 0
    assert format_number(float(value), decimals) == f"{expected:,f}".replace("-", "−")


@pytest.mark.parametrize(
    ("write", "number", "text"),
    [
        (format_percentage, 0, "0%"),
        (format_percentage, 1, "100%"),
        (format_percentage, 0.5, "50%"),
        (format_percentage, 0.999999, "99.9999%"),
        (format_percentage, 2e-9, "2.0e−7%"),
        (format_fraction, 0.525 / 0.55, "21/22"),
        (format_fraction, 0, "0"),
        (format_fraction, 2**-0.5, "0.7071"),
        (format_count, 9590.4, "9,590.4"),
        (format_count, 1000.0000000001, "1,000"),
        (format_count, 0.004, "0.004"),
        (Money("€", 2, currency_after=True, decimal_comma=True), -1234.5, "−1.234,50 €"),
        (Money("$", 1, scale="millions"), -2_450_000, "−$2.5M"),
        (Money("$", 0, 4, "auto"), 1_234_567_890, "$1.235bn"),
        (Money("$", 0, 4, "auto"), 12.5, "$12.5"),
        (Money("", 2, 1), 0.00012, "0.00012"),
        (Money("", 0, 1), 2.5e40, "2.500e40"),
    ],
)
def test_each_form(write, number, text):
    assert write(number) == text


@given(st.lists(st.floats(1e-12, 1e18) | st.floats(-1e6, -1e-6), min_size=1, max_size=6))
def test_faithful_amounts_are_never_far_off(amounts):
    money = Money.faithful(amounts)
    for amount in amounts:
        assert float(money(amount).replace(",", "").replace("−", "-")) == pytest.approx(
            amount, rel=0.5, abs=0
        )
