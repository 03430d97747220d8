import numpy as np
import pytest
from plain_statistics import awkward_values, classes_of, core_interval, mad, within
from scipy import stats

from rsnr_scverse._blocks.storage import as_block
from rsnr_scverse._engines.sorted_runs import measures
from rsnr_scverse._engines.sorted_runs.design import Design
from rsnr_scverse._engines.sorted_runs.greedy import greedy_subset
from rsnr_scverse._engines.sorted_runs.labellings import Labellings
from rsnr_scverse._engines.sorted_runs.sorting import sort_genes
from rsnr_scverse._engines.sorted_runs.summary import MASKS, RANK_SUM, join, measure
from rsnr_scverse._inference.fdr import benjamini_hochberg
from rsnr_scverse._methods import METHODS

RATIO = {name: METHODS[name].needs[0] for name in ("rsnr_mad", "rsnr_iqr", "snr")}
NEEDS = [*RATIO.values(), MASKS, RANK_SUM]


def contrasts(seed):
    """Yield the used values, the target's members and the summary, for classes with some samples left out."""
    rng = np.random.default_rng(seed)
    n_samples, n_classes = rng.choice([9, 20, 41, 150]), rng.choice([2, 3])
    values = awkward_values(seed, n_samples)
    codes = np.array([rng.permutation(np.arange(n_samples) % (n_classes + left_out)) for left_out in (0, 1)])
    labellings = Labellings(codes.astype(np.uint16), n_classes, np.arange(n_classes))
    summary = join([measure(sort_genes(as_block(values)), Design(labellings), NEEDS)], paired=False)
    for index, (row, target) in enumerate(np.ndindex(2, n_classes)):
        used = codes[row] < n_classes
        yield values[used], codes[row, used] == target, summary.of_contrast(index), n_samples


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_sorting_keeps_each_value_with_its_sample(dtype):
    values = awkward_values(0, 300).astype(dtype)
    values[:, 0] = 1 + np.random.default_rng(0).permutation(300) * np.finfo(dtype).eps
    genes = sort_genes(as_block(values))
    for gene, column in enumerate(values.T):
        own = slice(genes.start[gene], genes.start[gene + 1])
        np.testing.assert_array_equal(genes.values[own], np.sort(column[column != 0]))
        np.testing.assert_array_equal(genes.values[own], column[genes.samples[own]])
        assert genes.start[gene + 1] - genes.first_missing[gene] == np.isnan(column).sum()


@pytest.mark.parametrize("seed", range(6))
def test_measures_follow_their_definitions(seed):
    for values, in_target, summary, _ in contrasts(seed):
        for gene, (rest, own) in enumerate(classes_of(values, in_target)):
            assert summary[measures.count][gene].tolist() == [len(rest), len(own)]
            if min(len(rest), len(own)) < 2:
                assert (summary[RATIO["rsnr_mad"]][gene], summary[measures.overlap_score][gene]) == (0, 1)
                continue
            assert summary[measures.mean][gene] == pytest.approx([rest.mean(), own.mean()])
            assert summary[measures.variance][gene] == pytest.approx([rest.var(ddof=1), own.var(ddof=1)])
            ranks = stats.rankdata(np.r_[rest, own])
            assert summary[RANK_SUM][gene, 0] == (ranks - ranks.mean())[len(rest) :].sum()
            for name, centre, spread in [
                ("rsnr_mad", np.median, mad),
                ("rsnr_iqr", np.median, lambda x: np.subtract(*np.quantile(x, [0.75, 0.25]))),
                ("snr", np.mean, lambda x: x.std(ddof=1)),
            ]:
                signal, noise = centre(own) - centre(rest), spread(own) + spread(rest)
                assert np.isfinite(summary[RATIO[name]][gene])
                if noise > 0 or signal == 0:
                    assert summary[RATIO[name]][gene] == pytest.approx(signal and signal / noise)


@pytest.mark.parametrize("seed", range(6))
def test_pos_and_greedy_subset_follow_their_definitions(seed):
    for values, in_target, summary, n_samples in contrasts(seed):
        masks = np.zeros(values.T.shape, bool)
        for gene, (rest, own) in enumerate(classes_of(values, in_target)):
            if min(len(rest), len(own)) < 2:
                continue
            first, second = core_interval(rest), core_interval(own)
            in_first, in_second = within(values[:, gene], first), within(values[:, gene], second)
            masks[gene] = np.where(in_target, in_second & ~in_first, in_first & ~in_second)
            if first[0] < first[1] and second[0] < second[1]:
                m1, m2 = ((in_first & in_second & side).sum() for side in (~in_target, in_target))
                share = (min(first[1], second[1]) - max(first[0], second[0])) / np.ptp([*first, *second])
                inside = np.where(in_target, in_second, in_first).sum()
                assert summary[measures.overlap_score][gene] == pytest.approx(
                    m1 * m2 and 4 * share * m1 * m2 / (inside * (m1 + m2))
                )
        np.testing.assert_array_equal(
            summary[MASKS].covered.T, [masks[:, ~in_target].sum(1), masks[:, in_target].sum(1)]
        )
        expected = []
        while masks.any():
            expected.append(np.lexsort([summary[measures.overlap_score], -masks.sum(axis=1)])[0])
            masks = masks & ~masks[expected[-1]]
        assert greedy_subset(summary[MASKS], summary[measures.overlap_score], n_samples).tolist() == expected


def test_adjustment_equals_scipy():
    pvals = np.random.default_rng(0).random(500).round(2) ** 3
    np.testing.assert_allclose(benjamini_hochberg(pvals), stats.false_discovery_control(pvals))
