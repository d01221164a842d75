"""Numbers of any size, short enough for a chart and no more exact than they deserve."""

from decimal import Decimal

from decision_audit.schema.base import Interval

SUFFIXES = {3: "k", 6: "M", 9: "B", 12: "T"}
SMALLEST_PLAIN, FIRST_MILLIONS = -4, 6  # powers of ten
MOST_DIGITS = 6


def amount(value: float, beside: float = 0, *, signed: bool = False) -> str:
    """To the third digit of `beside`, or else of itself, but never rounded to zero."""
    if not value:
        return "0"
    power = _power(value)
    last = min(max(_power(beside or value) - 2, power - MOST_DIGITS + 1), power)
    if not SMALLEST_PLAIN <= power < max(SUFFIXES) + 3:
        return _signed(_scientific(value, power - last + 1), signed)
    group = power // 3 * 3 if power >= FIRST_MILLIONS else 0
    text = f"{round(value, -last) / 10**group:,.{max(0, group - last)}f}{SUFFIXES.get(group, '')}"
    return _signed(text, signed)


def tick(value: float) -> str:
    """A round number in the fewest characters."""
    power = _power(value)
    if not -3 <= power < max(SUFFIXES) + 3:
        return _signed(_scientific(value, MOST_DIGITS))
    group = max(0, power // 3 * 3)
    return _signed(f"{value / 10**group + 0.0:.{MOST_DIGITS}g}{SUFFIXES.get(group, '')}")


def share_tick(share: float) -> str:
    return f"{tick(100 * share)}%"


def largest(interval: Interval) -> float:
    return max(abs(interval.low), abs(interval.high))


def span(interval: Interval, beside: float = 0) -> str:
    return " to ".join(amount(end, _scale(interval, beside)) for end in (interval.low, interval.high))


def middle(interval: Interval, beside: float = 0) -> str:
    return amount(interval.estimate, _scale(interval, beside), signed=True)


def times(interval: Interval, factor: float) -> Interval:
    low, high = sorted((interval.low * factor, interval.high * factor))
    return Interval(estimate=interval.estimate * factor, low=low, high=high)


def _scale(interval: Interval, beside: float) -> float:
    """A narrow interval gets the digits that tell its ends apart."""
    return min(beside or largest(interval), 50 * (interval.high - interval.low))


def _power(value: float) -> int:
    return Decimal(f"{value:.2e}").adjusted() if value else 0


def _scientific(value: float, digits: int) -> str:
    leading, power = f"{value:.{digits - 1}e}".split("e")
    return f"{float(leading):g}e{int(power)}"


def _signed(text: str, plus: bool = False) -> str:
    return ("+" * (plus and text[0] != "-") + text).replace("-", "−")
