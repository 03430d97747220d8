"""The registry. Ranking, cross-validation, the selector, storage and plots all take their methods from here."""

from collections.abc import Iterable

from .._checks import check_choice
from . import gclust, mrmr, pos, robust_sam, robust_t, rsnr, sam, snr, t_test, wilcoxon

METHODS = {
    "robust_sam": robust_sam.METHOD,
    "robust_t": robust_t.METHOD,
    "rsnr_mad": rsnr.WITH_MAD,
    "rsnr_iqr": rsnr.WITH_IQR,
    "rsnr_qn": rsnr.WITH_QN,
    "rsnr_sn": rsnr.WITH_SN,
    "pos": pos.METHOD,
    "sam": sam.METHOD,
    "t_test": t_test.METHOD,
    "wilcoxon": wilcoxon.METHOD,
    "snr": snr.METHOD,
    "mrmr": mrmr.METHOD,
    "gclust": gclust.METHOD,
}


def read_methods(methods: str | Iterable[str], *, also: Iterable[str] = ()) -> list[str]:
    """Check the names of methods, and drop repeats."""
    names = list(methods) if isinstance(methods, Iterable) and not isinstance(methods, str) else [methods]
    for name in names or [""]:
        check_choice(name, [*METHODS, *also], "method")
    return list(dict.fromkeys(names))
