"""What a report is made of. All text here is plain; only the template makes HTML."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

CUTOFF = 0.05
"""The adjusted p-value under which the report calls a gene or a set significant."""
MOST_ROWS = 2000

COUNT, NUMBER, PVALUE, SHARE = "{:,.0f}", "{:#.3g}", "{:.2g}", "{:.0%}"


class Cell(NamedTuple):
    """A value as it is shown and, for a number, as it is sorted."""

    text: str
    number: float | None = None


def _written(number: str) -> str:
    """Write thousands out, as 8,950 and not 8.95e+03."""
    return f"{float(number):,.0f}" if re.search(r"e\+0[3-8]$", number) else number.rstrip(".")


class Column(NamedTuple):
    """A table's column. One without a number format holds text."""

    title: str
    values: Any
    number_format: str | None = None

    def cells(self) -> list[Cell]:
        """Give missing values as empty cells."""
        if self.number_format is None:
            return [Cell("" if pd.isna(value) else str(value)) for value in self.values]
        form = self.number_format.format
        return [Cell("") if pd.isna(value) else Cell(_written(form(value)), float(value)) for value in self.values]


class Table:
    """Columns of equal length, less those that are empty. Rows past the limit are left out, and the caption says so."""

    def __init__(self, caption: str, *columns: Column) -> None:
        n_rows = len(columns[0].values)
        self.caption = caption + (f" These are the first {MOST_ROWS:,} of {n_rows:,} rows." * (n_rows > MOST_ROWS))
        kept = (column._replace(values=list(column.values[:MOST_ROWS])) for column in columns)
        self.columns = [column for column in kept if any(cell.text for cell in column.cells())]
        self.rows = list(zip(*(column.cells() for column in self.columns), strict=True))


class Figure(NamedTuple):
    """A plot as an image's address that holds the image itself."""

    source: str
    caption: str
    inches: tuple[float, float]


Block = str | Table | list[Figure]
"""A paragraph, a table, or figures side by side."""


@dataclass
class Section:
    """Blocks under a heading."""

    title: str
    blocks: list[Block]


@dataclass
class Part:
    """All that the report says of one stored result."""

    findings: list[str]
    sections: list[Section]
    methods: list[str] = field(default_factory=list)
    """The sentences of its paragraph."""
