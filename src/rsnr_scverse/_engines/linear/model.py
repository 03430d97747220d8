"""The design of one contrast, in the form that the kernels read."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import gammaln


class Model(NamedTuple):
    """Samples with the same row of the design form a cell, and the model is solved on the cells.

    One categorical term, the batch, is taken out by centring, so that 500 pairs cost no more than two batches.
    """

    cell: np.ndarray
    """Each sample's cell. The cells of a batch are neighbours."""
    batch_start: np.ndarray
    """Each batch's first cell; one more entry marks the end."""
    columns: np.ndarray
    """Columns × cells: the covariates, then the tested term."""
    n_tested: int
    cell_class: np.ndarray
    """Each cell's class; all 0 if the tested term has no classes."""
    class_rows: np.ndarray
    """Classes × tested columns."""
    order: np.ndarray
    """The samples, cell by cell. Kernels hold a gene in this order, so that each cell is a run that vectorises."""
    cell_start: np.ndarray
    """Each cell's first place in that order; one more entry marks the end."""

    @property
    def n_classes(self) -> int:
        """The number of classes; 1 for a slope or an interaction."""
        return len(self.class_rows)

    @property
    def classes(self) -> np.ndarray:
        """Each sample's class."""
        return self.cell_class[self.cell]

    @property
    def batches(self) -> np.ndarray:
        """Each sample's batch."""
        return np.searchsorted(self.batch_start, self.cell, side="right") - 1

    @property
    def has_covariates(self) -> bool:
        """Whether any term other than the batch stands beside the tested one."""
        return len(self.columns) > self.n_tested

    @property
    def has_other_terms(self) -> bool:
        """Whether anything stands beside the tested term."""
        return self.has_covariates or len(self.batch_start) > 2

    def log_arrangements(self) -> float:
        """Return the log of the number of ways to rearrange the tested term within batches."""
        batches = self.batches
        alike = pd.DataFrame({"batch": batches, "value": self.columns[-1, self.cell]}).value_counts().to_numpy()
        return float(gammaln(np.bincount(batches) + 1).sum() - gammaln(alike + 1).sum())


def build_model(
    tested: np.ndarray, covariates: np.ndarray, batches: np.ndarray, classes: np.ndarray | None = None
) -> Model:
    """Build a model from samples × columns. Batches and classes are numbered from 0."""
    columns = np.hstack([covariates - covariates.mean(axis=0), tested])
    rows = pd.DataFrame(np.column_stack([batches, columns]))
    cell, first = _number_cells(rows.groupby(list(rows), sort=False).ngroup().to_numpy(), batches)
    classes = np.zeros(len(cell), np.int64) if classes is None else classes
    return Model(
        cell=cell,
        batch_start=np.searchsorted(batches[first], np.arange(batches.max() + 2)),
        columns=np.ascontiguousarray(columns[first].T, np.float64),
        n_tested=tested.shape[1],
        cell_class=classes[first].astype(np.uint32),
        class_rows=np.ascontiguousarray(tested[np.unique(classes, return_index=True)[1]], np.float64),
        **_runs(cell),
    )


def against_rest(codes: np.ndarray, targets: np.ndarray) -> list[Model]:
    """Build models that each set one class against all others, without further terms. They share their cells."""
    cell, first = _number_cells(pd.factorize(codes)[0], np.zeros(len(codes), int))
    whole, sides = np.array([0, len(first)]), np.array([[-0.5], [0.5]])
    inside = [(codes[first] == target).astype(np.uint32) for target in targets]
    runs = _runs(cell)
    return [Model(cell, whole, (own - 0.5)[None], 1, own, sides, **runs) for own in inside]


def _runs(cell: np.ndarray) -> dict[str, np.ndarray]:
    starts = np.r_[0, np.cumsum(np.bincount(cell))]
    return {"order": np.argsort(cell, kind="stable").astype(np.uint32), "cell_start": starts.astype(np.uint32)}


def _number_cells(by_appearance: np.ndarray, batches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Order cells by batch; return each sample's cell and each cell's first sample. No class order plays a part."""
    first = np.unique(by_appearance, return_index=True)[1]
    order = np.argsort(batches[first], kind="stable")
    return np.argsort(order)[by_appearance].astype(np.uint32), first[order]
