"""Notice samples on plainly another scale than a panel's training data, from the panel's genes alone.

Each sign is a share of values, so that some outliers do not count. It is judged in each sample, and more
strictly in a cohort as a whole. The profile holds summaries only, no sample's values.
"""

import numpy as np

from .fitting import State
from .preprocessing import class_centres, class_reach, column_medians

_GREATEST_LOG = 30
_LEAST_VALUES = 5
_LEAST_COHORT = 10


def describe_scale(values: np.ndarray, codes: np.ndarray) -> State:
    """Sum up the training values of a panel. Ranges span all classes, as new samples may be of any one."""
    medians, spreads = class_centres(values, codes)
    sizes, size_spreads = class_centres(_log_sizes(values), codes)
    lowest, highest = class_reach(sizes, 1.5 * size_spreads)
    # Between a negative and a positive class, small values are ordinary.
    straddles = (medians.min(axis=0) < 0) & (medians.max(axis=0) > 0)
    non_zero = np.abs(values) > 0
    counted = non_zero.any(axis=1)
    typical = column_medians(_log_sizes(values).T)
    return {
        "usual": class_reach(medians, 3 * np.maximum(spreads.max(axis=0), np.ptp(medians, axis=0))),
        "log_sizes": np.array([np.where(straddles, np.minimum(lowest, highest - np.log(10)), lowest), highest]),
        "typical_log_size": _span(typical[counted], codes[counted]),
        "negative": _span(_share(values < 0, non_zero), codes),
        "whole": float((values == np.round(values))[non_zero].sum() / max(non_zero.sum(), 1)),
    }


def find_other_scale(profile: State, values: np.ndarray) -> dict[str, np.ndarray]:
    """Give, for each sign of another scale, a description and the samples that show it."""
    present, non_zero, sizes = ~np.isnan(values), np.abs(values) > 0, _log_sizes(values)
    counted = non_zero.sum(axis=1)
    enough, is_cohort = counted >= _LEAST_VALUES, (counted > 0).sum() >= _LEAST_COHORT

    typical = column_medians(sizes.T)

    def far(side: int) -> np.ndarray:
        sign = 1 if side else -1
        excess = sign * (sizes - profile["log_sizes"][side])
        alone = _share(excess > np.log(np.where(enough, 2, 10))[:, None], non_zero) > 0.6
        alone |= sign * (typical - profile["typical_log_size"][side]) > np.log(np.where(enough, 3, 20))
        return alone | (is_cohort and (excess > np.log(1.5))[non_zero].mean() > 0.5)

    negative, (few, many) = _share(values < 0, non_zero), profile["negative"]
    more_negative = (enough & (negative > many + 0.4)) | (is_cohort and negative.mean() > many + 0.25)
    never_negative = (enough & (negative == 0) & (few > 0.2)) | (is_cohort and few > 0 and not negative.any())
    whole = _share(values == np.round(values), non_zero) == 1
    all_whole = (enough & whole) | (is_cohort and whole[counted > 0].all())
    like_logs = profile["whole"] < 0.1 and np.median(profile["log_sizes"]) < np.log(_GREATEST_LOG)
    unusual = _share((values < profile["usual"][0]) | (values > profile["usual"][1]), present) > 0.6
    return {
        "much larger values": far(1),
        "much smaller values": far(0),
        "many more negative values": more_negative,
        "no negative values": never_negative,
        "whole numbers, like counts": all_whole & like_logs,
        "most genes far outside their range": unusual & (present.sum(axis=1) >= _LEAST_VALUES),
    }


def _span(statistic: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Give the range that holds the middle 90% of the samples of every class, however rare."""
    ranges = [np.quantile(statistic[codes == code], [0.05, 0.95]) for code in np.unique(codes)]
    return np.array([np.min(ranges), np.max(ranges)]) if ranges else np.zeros(2)


def _log_sizes(values: np.ndarray) -> np.ndarray:
    return np.log(np.where(values != 0, np.abs(values), np.nan))


def _share(marked: np.ndarray, among: np.ndarray) -> np.ndarray:
    return (marked & among).sum(axis=1) / np.maximum(among.sum(axis=1), 1)
