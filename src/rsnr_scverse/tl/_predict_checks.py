"""What `predict` refuses, and what it warns of."""

import numpy as np
import pandas as pd

from .._checks import listed
from .._models.classifiers import CLASSIFIERS
from .._models.cohort import LEAST_COHORT
from .._models.model import apply_model
from .._models.profile import Shift
from .._results.entries import Entry
from .._warn import warn
from ._panel_scale import NewSamples, mean_sizes

_OVERRIDE = "To classify each sample on its own all the same, pass check_scale=False."
_SHARE_GENES = (
    "Use the same kind of identifier as in training (rs.pp.collapse_probes), or fit the panel on the genes that both "
    "have, with mask_var=trained.var_names.isin(new.var_names)."
)


def check_absent(panel: Entry, var_names: pd.Index) -> np.ndarray:
    """Mark the panel's genes that the new data have. Half of them must be there, and some marker of each class."""
    genes = pd.Index(list(map(str, panel["genes"])))
    present = genes.isin(var_names)
    if present.all():
        return present
    finding = _name_absent(panel, present)
    if present.mean() < 0.5:
        raise KeyError(f"{finding} Too few are left. {_SHARE_GENES}")
    if "markers" in panel and len(panel["classes"]) > 2:
        marked = panel["markers"]["code"].to_numpy()
        if len(unmarked := np.setdiff1d(marked, marked[present])):
            raise KeyError(f"{finding} No marker of {listed(panel['classes'][unmarked])} is left. {_SHARE_GENES}")
    return present


def warn_of_absent(panel: Entry, present: np.ndarray) -> None:
    """Say on how many genes the calls rest, if not on all."""
    if not present.all():
        warn(
            f"{_name_absent(panel, present)} The calls rest on the other {present.sum()}, so expect more errors. "
            f"{_SHARE_GENES}"
        )


def _name_absent(panel: Entry, present: np.ndarray) -> str:
    absent = [str(gene) for gene in panel["genes"][~present]]
    return f"{len(absent)} of the panel's {len(present)} genes are not in var_names: {listed(absent)}."


def check_missing(values: np.ndarray, present: np.ndarray, samples: pd.Index, genes: np.ndarray) -> np.ndarray:
    """Say where too much is missing, and mark the samples that have no value at all."""
    missing = np.isnan(values)
    if missing.all():
        raise ValueError("All values of the panel's genes are missing. Check the data, and layer=.")
    if len(values) > 1 and (unmeasured := missing.all(axis=0) & present).any():
        warn(f"No sample has a value for the panel's genes {listed(genes[unmeasured])}.")
    if (thin := missing.mean(axis=1) > 0.5).any():
        warn(
            f"Most of the panel's genes are missing in the samples {listed(samples[thin])}. "
            "Their predictions are weak, and a sample without any value gets none."
        )
    return missing.all(axis=1)


def check_not_centred(panel: Entry, values: np.ndarray) -> None:
    """Refuse genes that were centred on these very samples, unless they are the training samples."""
    masked = np.ma.masked_invalid(values)
    offsets = np.ma.compressed(abs(masked.mean(axis=0)) / masked.std(axis=0))
    # Noise around zero, or log ratios, would be off by about 1 / √n; with few genes, less by chance.
    centred = len(offsets) and np.median(offsets) * np.sqrt(len(values)) < min(0.05, 10.0 ** (len(offsets) - 7))
    if centred and not np.allclose(mean_sizes(values), panel["profile"].get("sizes", np.nan)):
        raise ValueError(
            "The genes of the new samples are centred, as by sc.pp.scale, so each value depends on which other "
            "samples were there. Pass values that are not scaled (layer= or use_raw=True), or use align='cohort'. "
            f"{_OVERRIDE}"
        )


def check_direction(panel: Entry, new: NewSamples) -> None:
    """Refuse values that fall as expression rises: every call would be the wrong one."""
    levels = pd.DataFrame({"old": panel["profile"]["centres"].mean(axis=0), "new": pd.DataFrame(new.aligned).mean()})
    levels = levels.dropna()
    # Unrelated levels, as of log ratios, correlate by about 1 / √genes.
    if len(levels) > 1 and levels.corr("spearman").iloc[0, 1] < -max(0.5, 2.5 / np.sqrt(len(levels))):
        raise ValueError(
            "The genes that are high in the panel's training data are low in the new samples, as with the Ct values "
            "of qPCR, so the classes would be swapped. Negate such values first: adata.X = -adata.X. If higher "
            "values do mean more expression, pass check_scale=False."
        )


def check_sizes(panel: Entry, new: NewSamples) -> None:
    """Refuse logged values for linear ones, and the reverse, with a panel of schema 1, which cannot align them."""
    if "typical_log_size" not in panel["profile"]:
        return
    low, high = panel["profile"]["typical_log_size"]
    sizes = np.ma.median(np.ma.log(np.ma.masked_invalid(np.abs(new.aligned))), axis=1)
    leeway = np.log(3 if np.sum(np.abs(new.aligned) > 0) >= 10 else 20)
    if ((sizes < low - leeway) | (sizes > high + leeway)).filled(False).mean() > 0.5:
        raise ValueError(
            "The new samples are on another scale than the panel's training data, and a panel from release 0.1.0 "
            f"cannot align them. Process them as the training data were, or run rs.tl.fit_panel again. {_OVERRIDE}"
        )


def check_levelled(panel: Entry, new: NewSamples) -> None:
    """Refuse samples of few genes if many are at another level, and calls hang on whether the rest are too."""
    # Samples of one study differ in level too, but in both directions.
    directions = np.sign(np.nansum(new.all_levelled - new.given, axis=1))
    if abs(directions[new.levelled].sum()) < max(3, len(directions) / 4):
        return
    classifier, n_genes = CLASSIFIERS[panel["params"]["classifier"]], len(panel["genes"])
    calls = [apply_model(panel["model"], classifier, each[:, :n_genes])[0] for each in (new.aligned, new.all_levelled)]
    if np.mean(calls[0] != calls[1]) > 0.05:
        raise ValueError(
            f"{new.levelled.sum()} of {len(new.levelled)} samples are plainly at another level or in another unit "
            "than the panel's training data. The rest may be too, but with so few genes their level cannot be told "
            f"from their class. Pass all genes, normalise as in training, or use align='cohort'. {_OVERRIDE}"
        )


def check_agreement(alone: np.ndarray, together: np.ndarray) -> None:
    """Refuse a cohort's calls if they overturn many that can be trusted, as when they cut one class in two."""
    if (differ := alone != together).mean() > 0.25:
        raise ValueError(
            "The new samples are like the panel's training data, so each can be classified on its own. "
            f"align='cohort' would change {differ.sum()} of those {len(differ)} calls, as it does when it cuts a "
            "single class in two. Use align='sample', the default. If you know that the classes are mixed, and that "
            "the samples were measured in another way, keep align='cohort' and add check_scale=False."
        )


def check_shift(shift: Shift, samples: pd.Index) -> None:
    """Refuse samples that differ from the training data gene by gene, or name them if they are a few."""
    odd = shift.of_samples > 1
    if shift.is_general:
        raise ValueError(
            "The new samples differ from the panel's training data gene by gene, as on another platform or another "
            f"scale, so their classes cannot be trusted. For {LEAST_COHORT} or more samples of mixed classes from "
            "another laboratory, pass align='cohort'. "
            f"Otherwise process them as the training data were. {_OVERRIDE}"
        )
    if odd.any():
        warn(
            f"{odd.sum()} of {len(odd)} samples differ from the panel's training data gene by gene: "
            f"{listed(samples[odd], 5)}. Many outliers can do that too. Check these samples."
        )
