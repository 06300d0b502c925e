"""A p-value in words."""

import math

_SMALLEST_SHOWN = 0.0001


def p_value(p: float, least_p: float = 0.0) -> str:
    """`least_p` is the least that the test can give. The true p may be far below it, so it is shown as a limit."""
    limit = max(least_p, _SMALLEST_SHOWN)
    if p > limit * (1 + 1e-9) or limit >= 1:
        return f"{p:.4f}" if p < 0.01 else f"{p:.3f}"
    places = 4 if limit < 0.001 else 3
    return f"≤ {math.ceil(round(limit * 10**places, 6)) / 10**places:.{places}f}"


def p_statement(p: float, least_p: float = 0.0) -> str:
    """As in "p = 0.031" or "p ≤ 0.007"."""
    shown = p_value(p, least_p)
    return f"p {shown}" if shown.startswith("≤") else f"p = {shown}"
