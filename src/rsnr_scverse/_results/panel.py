"""The entry of `tl.fit_panel`, and the predictions made from it."""

import numpy as np
import pandas as pd
from anndata import AnnData

from .._models.classifiers import CLASSIFIERS
from .entries import Entry, Kind, check_target, var_columns, without_none, writable
from .staleness import Changes

PANEL = Kind("fit_panel", "panel")


def claim_panel(adata: AnnData, key_added: str | None, *, copy: bool) -> str:
    """Return the key in `uns`, which is also the column in `var`."""
    key = PANEL.claim(adata, key_added, copy=copy)
    if key in adata.var and key not in var_columns(adata, key):
        raise ValueError(f"adata.var[{key!r}] is not from a panel. Choose another key_added, or delete it.")
    return key


def write_panel(adata: AnnData, key: str, params: Entry, panel: Entry, *, copy: bool) -> AnnData | None:
    """Store a panel's `genes`, `classes` and fitted parts."""
    marks = pd.DataFrame({key: adata.var_names.isin(panel["genes"])})
    return PANEL.write(adata, key, without_none(params), panel, marks, copy=copy)


def read_panel(trained: AnnData, key: str) -> Entry:
    """Return a panel. It holds no sample's name, so only a change of the classes' names is noticed."""
    if not isinstance(trained, AnnData):
        raise TypeError(f"trained must be the AnnData that rs.tl.fit_panel ran on, not {type(trained).__name__}.")
    if not PANEL.holds(trained.uns.get(key)):
        raise KeyError(
            f"trained.uns[{key!r}] holds no panel. Run rs.tl.fit_panel on it or pass its key_added as key, "
            "and give the new samples first: rs.tl.predict(new, trained)."
        )
    panel = PANEL.read(trained, key)
    if panel["params"]["classifier"] not in CLASSIFIERS:
        raise ValueError(f"trained.uns[{key!r}] was written by a newer rsnr_scverse. Upgrade it.")
    changes = Changes(trained)
    changes.check_class_names(panel["params"]["groupby"], panel["classes"])
    changes.report(key, PANEL.tool)
    return panel


def claim_predictions(adata: AnnData, key_added: str | None, *, copy: bool) -> str:
    """Return the name of the predictions' slots."""
    name = check_target(adata, "predicted" if key_added is None else key_added, copy=copy)
    if name in adata.obs and not (f"{name}_confidence" in adata.obs and f"{name}_probabilities" in adata.obsm):
        raise ValueError(f"adata.obs[{name!r}] is not from a panel. Choose another key_added, or delete it.")
    return name


def write_predictions(
    adata: AnnData, name: str, predicted: pd.Categorical, shares: np.ndarray, *, copy: bool
) -> AnnData | None:
    """Store each sample's class, and the shares of all classes."""
    target = writable(adata, copy=copy)
    target.obs[name] = predicted
    target.obs[f"{name}_confidence"] = shares.max(axis=1)
    target.obsm[f"{name}_probabilities"] = shares
    return target if copy else None
