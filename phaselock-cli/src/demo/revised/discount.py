"""Discount codes."""

PERCENT_OFF = {"WELCOME": 10, "SPRING": 25}


def discounted(cents: int, code: str) -> int:
    """The amount after the code. An unknown code changes nothing."""
    percent = PERCENT_OFF.get(code, 0)
    return cents * (100 - percent) // 100
