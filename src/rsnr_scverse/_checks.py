"""Checks of plain arguments."""

from collections.abc import Iterable
from numbers import Integral

import pandas as pd


def listed(values: Iterable[object], most: int = 20) -> str:
    """Quote values for a message, cutting a long list short."""
    texts = [repr(str(value)) for value in values]
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more if texts else "none"


def check_choice(value: object, choices: Iterable[object], what: str) -> None:
    """Refuse a value that is not among the choices, and list them."""
    choices = list(choices)
    if value not in choices:
        raise ValueError(f"Unknown {what} {value!r}. Choose from: {listed(choices)}.")


def check_count(value: object, name: str, least: int, most: int | None = None) -> int:
    """Return a whole number that lies within its limits."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}.")
    count = int(value)
    if count < least or (most is not None and count > most):
        limits = f"at least {least}" if most is None else f"between {least} and {most:,}"
        raise ValueError(f"{name} must be {limits}, not {count:,}.")
    return count


def read_column(frame: pd.DataFrame, column: str, where: str) -> pd.Series:
    """Return a column of `obs` or `var` (named by `where`), or list those that exist."""
    if not isinstance(column, str) or column not in frame.columns:
        raise KeyError(f"adata.{where} has no column {column!r}. Choose from: {listed(frame.columns)}.")
    return frame[column]
