"""Numbers of any size, short enough for a chart and no more exact than they deserve."""

from decimal import Decimal

from decision_audit.schema.base import Interval

SUFFIXES = {3: "k", 6: "M", 9: "B", 12: "T"}
SMALLEST_PLAIN, FIRST_MILLIONS = -4, 7  # powers of ten


def amount(value: float, beside: float = 0, *, signed: bool = False) -> str:
    """To the third digit of the larger of itself and `beside`, but never rounded to zero."""
    if not value:
        return "0"
    power = _power(max(abs(value), abs(beside)))
    last = min(power - 2, _power(value))
    if _power(value) < SMALLEST_PLAIN or power >= max(SUFFIXES) + 3:
        return _signed(_scientific(value), signed)
    group = power // 3 * 3 if power >= FIRST_MILLIONS else 0
    text = f"{round(value, -last) / 10**group:,.{max(0, group - last)}f}{SUFFIXES.get(group, '')}"
    return _signed(text, signed)


def tick(value: float) -> str:
    """A round number in the fewest characters."""
    power = _power(value)
    if not -3 <= power < max(SUFFIXES) + 3:
        return _signed(_scientific(value))
    group = max(0, power // 3 * 3)
    return _signed(f"{value / 10**group + 0.0:.4g}{SUFFIXES.get(group, '')}")


def share_tick(share: float) -> str:
    return f"{tick(100 * share)}%"


def largest(interval: Interval) -> float:
    return max(abs(interval.low), abs(interval.high))


def span(interval: Interval) -> str:
    return " to ".join(amount(end, largest(interval)) for end in (interval.low, interval.high))


def middle(interval: Interval) -> str:
    return amount(interval.estimate, largest(interval), signed=True)


def times(interval: Interval, factor: float) -> Interval:
    low, high = sorted((interval.low * factor, interval.high * factor))
    return Interval(estimate=interval.estimate * factor, low=low, high=high)


def _power(value: float) -> int:
    return Decimal(f"{value:.2e}").adjusted() if value else 0


def _scientific(value: float) -> str:
    digits, power = f"{value:.2e}".split("e")
    return f"{float(digits):g}e{int(power)}"


def _signed(text: str, plus: bool = False) -> str:
    return ("+" * (plus and text[0] != "-") + text).replace("-", "−")
