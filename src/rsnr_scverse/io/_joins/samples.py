"""Joining a sample table, which must have every sample."""

import pandas as pd

from ..._checks import listed
from ..._warn import warn
from .._tables.names import ID_NAME, LABEL_NAME, is_named
from .matching import Match, loose_name, match_loosely
from .table import AnnotationTable, with_columns


def join_samples(table: AnnotationTable, samples: pd.DataFrame) -> pd.DataFrame:
    """Add the table's columns to the samples. Rows for other samples are left out."""
    found = _find(table, samples.index)
    if found is None:
        raise ValueError(_mismatch(table, samples.index))
    column, match = found
    added, differs = table.rows_for(column, match.ids)
    if match.how:
        ours, theirs = next(pair for pair in zip(samples.index, match.ids, strict=True) if pair[0] != pair[1])
        warn(f"The sample IDs match the sample table after {match.how}: {ours!r} is {theirs!r}, and so on.")
    elif column == next(iter(table.id_candidates)):
        added = added.drop(columns=column, errors="ignore")
    differs = differs.drop(columns=column, errors="ignore")
    if varying := list(differs.columns[differs.any()]):
        repeats = f"The sample table has several rows for {listed(differs.index, 5)}, which differ in {listed(varying)}"
        # The rows of a sample's lanes differ in their files, but not in everything, and never in the class.
        if len(varying) == differs.shape[1] or any(is_named(name, LABEL_NAME) for name in varying):
            raise ValueError(f"{repeats}. Keep one for each sample.")
        warn(f"{repeats}. Each sample keeps only what its rows agree on.")
        added = added.drop(columns=[name for name in varying if added[name].isna().all()])
    return with_columns(samples, added)


def share_found(table: AnnotationTable, ids: pd.Index) -> float:
    """Return the largest share of these IDs that one column holds; a respelled match counts a little less."""
    n_ids = max(ids.nunique(), 1)
    n_found = table.best_column(ids)[1]
    return (n_ids - 0.5 if n_found < n_ids and _find(table, ids) else n_found) / n_ids


def known_samples(table: AnnotationTable, header: list[str]) -> set[str]:
    """Return the names in a header that the table lists, if it lists most of the header or of its own rows."""
    spelled = {name: loose_name(name) for name in header if name}
    wanted = set(spelled.values())
    columns = (set(table.id_candidates[name]) for name in _id_columns(table))
    found = max((wanted.intersection(map(loose_name, cells)) for cells in columns), key=len, default=set())
    is_listed = 2 * len(found) > min(len(header), len(table.columns))
    return {name for name, spelling in spelled.items() if spelling in found} if is_listed else set()


def _id_columns(table: AnnotationTable) -> list[str]:
    """Leave out the columns of mere numbers, such as a replicate's, which Sample_1 and Sample_2 would match."""
    return [
        name
        for name, cells in table.id_candidates.items()
        if not table.counts_rows(name)
        and (not name or ID_NAME.fullmatch(name) or any(character.isalpha() for cell in cells for character in cell))
    ]


def _find(table: AnnotationTable, ids: pd.Index) -> tuple[str, Match] | None:
    column, n_found = table.best_column(ids)
    if n_found == ids.nunique():
        return column, Match(list(ids), "")
    matches = ((name, match_loosely(list(ids), table.id_candidates[name])) for name in _id_columns(table))
    return next(((name, match) for name, match in matches if match), None)


def _mismatch(table: AnnotationTable, ids: pd.Index) -> str:
    name, _ = table.best_column(ids)
    cells, wanted = table.id_candidates[name], set(ids)
    lacking = ids[~ids.isin(cells)]
    if table.first_line and set(lacking) <= set(table.first_line):
        return f"The sample table's first line is the sample {listed(lacking)}. Add a header line above it."
    where = f"column {name!r}" if name else "row names"
    return (
        f"{len(lacking):,} of the matrix's {len(ids):,} sample IDs are not in the sample table. "
        f"Only in the matrix: {listed(lacking, 5)}. "
        f"Only in the table ({where}): {listed([cell for cell in cells if cell not in wanted], 5)}. "
        "Samples are matched by ID, never by position: correct the IDs in one file, or pass a DataFrame "
        "with corrected IDs as obs=. Name any column of the matrix that is no sample in annotation=."
    )
