"""Class labels from a column of `obs`."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from anndata import AnnData

from .._checks import listed, read_column
from .._warn import warn

MOST_CLASSES = 2000


@dataclass(frozen=True)
class Labels:
    """The classes in category order, and the samples that have one."""

    names: list[str]
    rows: np.ndarray
    codes: np.ndarray

    def find(self, names: object, argument: str) -> list[int]:
        """Return the codes of one or several classes, in category order."""
        wanted = (
            [str(name) for name in names]
            if isinstance(names, Iterable) and not isinstance(names, str)
            else [str(names)]
        )
        # Whole numbers become floats in a column with missing values.
        wanted = [f"{name}.0" if name not in self.names and f"{name}.0" in self.names else name for name in wanted]
        for name in wanted:
            if name not in self.names:
                raise ValueError(f"Unknown group {name!r} in {argument}. Choose from: {listed(self.names)}.")
        return [code for code, name in enumerate(self.names) if name in wanted]

    def choose(self, groups: object) -> list[int]:
        """Return the codes that a `groups` argument asks for."""
        everything = isinstance(groups, str) and groups == "all"
        return list(range(len(self.names))) if everything else self.find(groups, "groups")

    def by_sample(self, obs_names: pd.Index) -> pd.Series:
        """Give the labels as they are stored: categorical, under the samples' names."""
        names, samples = (
            pd.Index(np.asarray(each, object), dtype=object) for each in (self.names, obs_names[self.rows])
        )
        return pd.Series(pd.Categorical.from_codes(self.codes, names), samples)

    def keep_rows(self, rows: np.ndarray) -> "Labels":
        """Leave out the other samples."""
        return Labels(self.names, rows, self.codes[np.searchsorted(self.rows, rows)])

    def keep(self, codes: list[int]) -> "Labels":
        """Leave out the other classes."""
        kept = np.isin(self.codes, codes)
        codes = sorted(codes)
        return Labels([self.names[code] for code in codes], self.rows[kept], np.searchsorted(codes, self.codes[kept]))

    def check_sizes(self, groupby: str, codes: list[int] | None = None) -> None:
        """Refuse a single class, and a single sample in any of the classes given."""
        if len(self.names) < 2:
            raise ValueError(
                f"adata.obs[{groupby!r}] leaves only one class or none ({listed(self.names)}), but at least two are "
                "needed. Choose another column, or more groups."
            )
        sizes = np.bincount(self.codes, minlength=len(self.names))
        small = [self.names[code] for code in codes or range(len(sizes)) if sizes[code] < 2]
        if small:
            raise ValueError(
                f"These classes of adata.obs[{groupby!r}] are too small, with fewer than 2 samples: {listed(small)}. "
                "Remove these samples, or name the classes to compare in groups= (to rank, with reference=)."
            )


def read_classes(adata: AnnData, groupby: str) -> Labels:
    """Read every class that has a sample, whatever its size."""
    column = read_column(adata.obs, groupby, "obs")
    classes = pd.Categorical(column).remove_unused_categories()
    names = [str(name) for name in classes.categories]
    if len(names) > MOST_CLASSES:
        raise ValueError(
            f"adata.obs[{groupby!r}] has {len(names):,} distinct values; the limit is {MOST_CLASSES:,} classes. "
            "Choose a column of class labels."
        )
    if len(set(names)) < len(names):
        raise ValueError(f"adata.obs[{groupby!r}] has distinct labels that read the same. Convert it with astype(str).")
    rows = np.flatnonzero(classes.codes >= 0)
    if len(rows) < len(column):
        warn(f"Left out {len(column) - len(rows)} of {len(column)} samples with a missing adata.obs[{groupby!r}].")
    return Labels(names, rows, classes.codes[rows].astype(np.int64))


def read_labels(adata: AnnData, groupby: str, groups: object = "all") -> Labels:
    """Read the classes named in `groups`: two or more, each with at least two samples."""
    labels = read_classes(adata, groupby)
    labels = labels.keep(labels.choose(groups))
    labels.check_sizes(groupby)
    return labels
