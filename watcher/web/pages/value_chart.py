"""The shapes of a product's charts. Places are in percent of the width and the height."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from watcher.history.values import ProductHistory
from watcher.records.facts import IN_STOCK
from watcher.records.values import ValueRow

_TOP, _BOTTOM = 14, 84
# The last value gets this much room, even if it was seen only once.
_LEAST_LAST_STEP = 0.04


class Step(NamedTuple):
    """A row, and the stretch of time for which it held."""

    row: ValueRow
    left: float
    right: float
    y: float = 0


@dataclass(frozen=True)
class Chart:
    line: str
    """An SVG path. It has a gap where there was no value."""
    lowest: Step | None
    highest: Step | None
    out_of_stock: list[Step]
    ticks: tuple[str, str]
    """The first time and the last."""


def charts(product: ProductHistory) -> list[Chart]:
    """One for each currency, or else one of the stock alone."""
    start, end = map(datetime.fromisoformat, (product.rows[0].at, product.last_seen))
    last = datetime.fromisoformat(product.rows[-1].at)
    end = max(end, last)
    span = max(end - start, (last - start) * (1 + _LEAST_LAST_STEP)) or timedelta(seconds=1)

    def steps(rows: list[ValueRow]) -> list[Step]:
        places = [round(100 * (datetime.fromisoformat(row.at) - start) / span, 2) for row in rows]
        stretches = zip(rows, pairwise([*places, 100]), strict=True)
        return [Step(row, *stretch) for row, stretch in stretches if row.value is not None]

    stock = steps([row for row in product.rows if row.name == "availability"])
    numbers = steps([row for row in product.rows if row.name != "availability"])
    out_of_stock = [step for step in stock if step.row.value not in IN_STOCK]
    form = "%b %Y" if end - start > timedelta(days=2) else "%b %Y, %H:%M UTC"
    ticks = f"{start.day} {start:{form}}", f"{end.day} {end:{form}}"
    units = dict.fromkeys(step.row.unit for step in reversed(numbers))
    lines = [_line([step for step in numbers if step.row.unit == unit]) for unit in units]
    found = [Chart(*line, out_of_stock, ticks) for line in lines]
    return found or [Chart("", None, None, out_of_stock, ticks)]


def _line(steps: list[Step]) -> tuple[str, Step, Step]:
    values = [float(step.row.value or 0) for step in steps]
    low, high = min(values), max(values)
    shares = [(high - value) / (high - low) if high > low else 0.5 for value in values]
    heights = (round(_TOP + share * (_BOTTOM - _TOP), 2) for share in shares)
    placed = [step._replace(y=y) for step, y in zip(steps, heights, strict=True)]
    path, reached = [], None
    for step in placed:
        path.append(f"V{step.y}" if step.left == reached else f"M{step.left} {step.y}")
        path.append(f"H{step.right}")
        reached = step.right
    return "".join(path), placed[values.index(low)], placed[values.index(high)]
