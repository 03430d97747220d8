"""The entry of `tl.fit_panel`."""

import numpy as np
import pandas as pd
from anndata import AnnData

from .._models.classifiers import CLASSIFIERS
from .entries import Entry, Kind, var_columns, without_none
from .staleness import Changes


def _from_schema_1(panel: Entry) -> Entry:
    """Align by depth alone and leave the scores as they are, as then. The usual range stands in for the classes."""
    low, high = panel["profile"]["usual"]
    # That range spans the class medians, and on each side three times their distance or spread, whichever is larger.
    step = np.where(high > low, (high - low) / 7, np.nan)
    profile = {
        "genes": panel["genes"],
        "centres": np.array([low + 3 * step, high - 3 * step]),
        "spreads": np.array([step, step]),
        "n_markers": len(step),
        "n_samples": 20,
        "sample_shift": 1.5,
        "agreement": np.zeros(2),
        "typical_log_size": panel["profile"]["typical_log_size"],
    }
    alignment = {"depth": panel["depth"]} if "depth" in panel else {}
    return {**panel, "alignment": alignment, "profile": profile, "sharpness": 1.0}


PANEL = Kind("fit_panel", "panel", {1: _from_schema_1})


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
            f"trained.uns[{key!r}] holds no panel. Run rs.tl.fit_panel on it, or pass its key_added as key. "
            "To predict, give the new samples first: rs.tl.predict(new, trained)."
        )
    panel = PANEL.read(trained, key)
    if panel["params"]["classifier"] not in CLASSIFIERS:
        raise ValueError(f"trained.uns[{key!r}] was written by a newer rsnr_scverse. Upgrade it.")
    changes = Changes(trained)
    changes.check_class_names(panel["params"]["groupby"], panel["classes"])
    changes.report(key, PANEL.tool)
    return panel
