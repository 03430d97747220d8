"""Turn groups, a reference, pairs and batches into the designs that are ranked."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from anndata import AnnData

from .._checks import listed, read_column
from .._engines.sorted_runs.design import Design
from .._engines.sorted_runs.labellings import Labellings
from .._warn import warn
from .labels import Labels


@dataclass(frozen=True)
class Comparison:
    """A design, the rows of `adata` that it covers, and each target's name with that of its reference."""

    design: Design
    rows: np.ndarray
    contrasts: list[tuple[str, str]]


def plan_comparisons(
    adata: AnnData,
    labels: Labels,
    *,
    groupby: str,
    groups: object,
    reference: object,
    paired_by: str | None,
    batch_key: str | None,
) -> list[Comparison]:
    """Plan one design for all classes against the rest, or one for each class against a named reference."""
    targets = labels.choose(groups)
    against_rest = isinstance(reference, str) and reference == "rest"
    if against_rest and len(labels.names) != 2:
        labels.check_sizes(groupby, targets)
        if "rest" in labels.names:
            warn("reference='rest' means all other classes. To compare with the class 'rest', rename it.")
        if paired_by is not None:
            raise ValueError(
                f"paired_by compares two classes, but adata.obs[{groupby!r}] has {listed(labels.names)}. "
                "Name one as reference=, or pass the column as batch_key= instead."
            )
        plans = [(labels, targets)] if targets else []
    else:
        base = labels.find([reference], "reference")[0] if not against_rest else int(targets == [0])
        plans = []
        for target in targets:
            if target != base:
                two = labels.keep([base, target])
                two.check_sizes(groupby)
                plans.append((two if base < target else Labels(two.names[::-1], two.rows, 1 - two.codes), [1]))
    if not plans:
        raise ValueError(f"groups names no class to compare with {reference!r}. Choose from: {listed(labels.names)}.")
    return [_build(adata.obs, *plan, paired_by, batch_key) for plan in plans]


def _build(
    obs: pd.DataFrame, labels: Labels, targets: list[int], paired_by: str | None, batch_key: str | None
) -> Comparison:
    rows, codes, batches = labels.rows, labels.codes, None
    other = labels.names[0] if len(labels.names) == 2 else "rest"
    if paired_by is not None:
        partnered = _find_partnered(read_column(obs, paired_by, "obs").iloc[rows], labels)
        rows, codes = rows[partnered], codes[partnered]
        batches = pd.factorize(obs[paired_by].iloc[rows])[0]
    if batch_key is not None:
        sample_batches = _read_batches(read_column(obs, batch_key, "obs").iloc[rows], codes, targets, labels.names)
        if batches is None:
            batches = sample_batches
        elif pd.Series(sample_batches).groupby(batches).nunique().max() > 1:
            raise ValueError(
                f"Some pairs of adata.obs[{paired_by!r}] span two batches of adata.obs[{batch_key!r}], so pairing "
                "cannot remove the batch. Pass batch_key alone, or remove those pairs."
            )
    labellings = Labellings(codes[None].astype(np.uint16), len(labels.names), np.array(targets))
    design = Design(labellings, batches, paired=paired_by is not None)
    return Comparison(design, rows, [(labels.names[target], other) for target in targets])


def _find_partnered(pairs: pd.Series, labels: Labels) -> np.ndarray:
    """Mark the samples whose pair has one sample of each class."""
    codes, names = pd.factorize(pairs)
    members = np.zeros((len(names) + 1, 2), int)
    np.add.at(members, (codes, labels.codes), 1)
    members[-1] = 0  # Samples without a pair's name.
    if (members > 1).any():
        raise ValueError(
            f"These values of adata.obs[{pairs.name!r}] have several samples of one class: "
            f"{listed(names[(members[:-1] > 1).any(axis=1)], 5)}. Average the replicates, as with sc.get.aggregate, "
            "or pass the column as batch_key= instead."
        )
    partnered = members.min(axis=1)[codes] > 0
    contrast = f"{labels.names[1]} vs {labels.names[0]}"
    if partnered.sum() < 4:
        raise ValueError(
            f"adata.obs[{pairs.name!r}] gives {partnered.sum() // 2} complete pairs for {contrast}, but at least 2 are "
            "needed. Leave out paired_by if the samples are independent."
        )
    if not partnered.all():
        warn(
            f"Left out {(~partnered).sum()} samples without a partner in adata.obs[{pairs.name!r}]; {contrast} uses "
            f"the {partnered.sum() // 2} complete pairs. To use every sample, leave out paired_by."
        )
    return partnered


def _read_batches(column: pd.Series, codes: np.ndarray, targets: list[int], names: list[str]) -> np.ndarray:
    batches = pd.factorize(column)[0]
    if (batches < 0).any():
        raise ValueError(
            f"adata.obs[{column.name!r}] is missing for {listed(column.index[batches < 0], 5)}. "
            "Give these samples a batch, or remove them."
        )
    for target in targets:
        if not np.intersect1d(batches[codes == target], batches[codes != target]).size:
            raise ValueError(
                f"Class {names[target]!r} is wholly confounded with adata.obs[{column.name!r}]: it shares no batch "
                "with the samples it is compared to, so class and batch cannot be told apart. Add samples that "
                "bridge the batches, or leave out batch_key and read the result with that in mind."
            )
    return batches
