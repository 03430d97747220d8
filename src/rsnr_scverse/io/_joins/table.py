"""Sample tables, and joining them to a matrix by ID."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..._inputs.arguments import listed
from .._files import Options
from .._matrix import frame_of, unique_names
from .._tables.cells import annotation_column, cell_text, infer_style
from .._tables.grid import Grid


@dataclass
class SampleTable:
    """The columns of a sample table, and as text those that might hold the IDs."""

    columns: pd.DataFrame
    id_candidates: dict[str, list[str]]
    """The likeliest first. The key "" stands for row names."""
    first_line: tuple[str, ...] = ()

    @classmethod
    def from_grid(cls, grid: Grid, options: Options) -> "SampleTable":
        """Read a table from text."""
        rows = list(grid.rows())
        texts = [(name, [row[position] for row in rows]) for position, name in enumerate(grid.header)]
        texts = [(name, cells) for name, cells in texts if name or any(cells)]
        if not rows or len(texts) < 2:
            raise ValueError("A sample table needs a column of IDs and at least one more, under a header line.")
        names = unique_names(name for name, _ in texts)
        if not texts[0][0]:
            names[0] = ""
        candidates = {name: cells for name, (_, cells) in zip(names, texts, strict=True)}
        columns = []
        for name, cells in candidates.items():
            try:
                style = infer_style(cells, grid.usual_decimal, options.decimal, options.missing)
            except ValueError:  # an ambiguous 1,234 stays text
                style = infer_style([], ".", None, options.missing)
            if name:
                columns.append((name, annotation_column(name, cells, style)))
        return cls(frame_of(columns, candidates[names[0]]), candidates, tuple(grid.header))

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> "SampleTable":
        """Take a data frame, whose row numbers are never IDs."""
        if frame.empty:
            raise ValueError("The sample table is empty.")
        texts = {str(name): [cell_text(cell).strip() for cell in column] for name, column in frame.items()}
        if not isinstance(frame.index, pd.RangeIndex) or frame.index.name is not None:
            texts = {"": [cell_text(cell).strip() for cell in frame.index]} | texts
        columns = [(str(name), column.array) for name, column in frame.items()]
        return cls(frame_of(columns, map(str, frame.index)), texts)

    def id_column(self, ids: pd.Index) -> str | None:
        """Name the column that holds every one of these IDs, if one does."""
        wanted = set(ids)
        complete = [name for name, cells in self.id_candidates.items() if wanted <= set(cells)]
        row_names = self.id_candidates.get("", [])
        counts_rows = any(row_names == list(map(str, range(n, n + len(row_names)))) for n in (0, 1))
        if len(complete) > 1 and complete[0] == "" and counts_rows:
            return complete[1]
        return complete[0] if complete else None

    def share_found(self, ids: pd.Index) -> float:
        """Return the largest share of these IDs that one column holds."""
        wanted = set(ids)
        return max(len(wanted.intersection(cells)) for cells in self.id_candidates.values()) / max(len(wanted), 1)

    def joined_to(self, samples: pd.DataFrame) -> pd.DataFrame:
        """Add the table's columns to the samples. Rows for other samples are left out."""
        name = self.id_column(samples.index)
        if name is None:
            raise ValueError(self._mismatch(samples.index))
        ids = pd.Index(self.id_candidates[name])
        used = ids.isin(samples.index)
        if ids[used].has_duplicates:
            repeated = ids[used][ids[used].duplicated()].unique()
            raise ValueError(f"The sample table has several rows for {listed(repeated, 5)}. Keep one for each sample.")
        rows = np.flatnonzero(used)[ids[used].get_indexer(samples.index)]
        added = self.columns.iloc[rows].set_axis(samples.index)
        if name == next(iter(self.id_candidates)):
            added = added.drop(columns=name, errors="ignore")
        return with_columns(samples, added)

    def _mismatch(self, ids: pd.Index) -> str:
        wanted = set(ids)
        name = max(self.id_candidates, key=lambda name: len(wanted.intersection(self.id_candidates[name])))
        cells = self.id_candidates[name]
        lacking = ids[~ids.isin(cells)]
        if self.first_line and set(lacking) <= set(self.first_line):
            return f"The sample table's first line is the sample {listed(lacking)}. Add a header line above it."
        where = f"column {name!r}" if name else "row names"
        return (
            f"{len(lacking):,} of the matrix's {len(ids):,} sample IDs are not in the sample table. "
            f"Only in the matrix: {listed(lacking, 5)}. "
            f"Only in the table ({where}): {listed([cell for cell in cells if cell not in wanted], 5)}. "
            "Samples are matched by ID, never by position: correct the IDs in one file, or pass a DataFrame "
            "with corrected IDs as obs=. Name any column of the matrix that is no sample in annotation=."
        )


def with_columns(samples: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """Add columns. One that exists with other content is kept, with `_original` after its name."""
    joined = samples.copy()
    for name in added.columns:
        if name in joined and list(map(str, joined[name])) != list(map(str, added[name])):
            joined = joined.rename(columns={name: unique_names([*joined.columns, f"{name}_original"])[-1]})
    return pd.concat([joined.drop(columns=added.columns, errors="ignore"), added], axis=1)
