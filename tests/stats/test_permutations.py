import numpy as np
import pytest
from plain_statistics import ranked

from rsnr_scverse._engines.sorted_runs.labellings import Labellings, permute
from rsnr_scverse._inference.null import PooledNull
from rsnr_scverse._inference.strata import find_strata


def permuted(codes, batches=None, n_perms=1000):
    codes = np.array(codes, np.uint16)
    targets = np.array([1]) if codes.max() == 1 else np.unique(codes).astype(int)
    batches = np.zeros(len(codes), int) if batches is None else np.array(batches)
    return permute(Labellings(codes[None], int(codes.max()) + 1, targets), batches, n_perms, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("codes", "batches", "n_divisions"),
    [
        ([0, 0, 0, 1, 1, 1], None, 9),
        ([0, 0, 1, 1, 1], None, 9),
        ([0, 1] * 4, [0, 0, 1, 1, 2, 2, 3, 3], 7),
        ([0, 0, 1, 1, 2, 2], None, 14),
    ],
)
def test_few_labellings_are_all_used_but_the_observed_one_and_mirrors(codes, batches, n_divisions):
    labellings, counted = permuted(codes, batches)
    for column, target in enumerate(labellings.targets):
        divisions = {tuple(row == target) for row in labellings.codes[counted[:, column]]}
        assert len(divisions) == counted[:, column].sum() == n_divisions
        assert not divisions & {tuple(np.equal(codes, target)), tuple(np.not_equal(codes, target))}


def test_labels_move_only_within_batches():
    rng = np.random.default_rng(0)
    codes, batches = rng.integers(2, size=60), rng.integers(4, size=60)
    labellings, _ = permuted(codes, batches, 50)
    assert len(labellings.codes) == 50
    for row in labellings.codes:
        np.testing.assert_array_equal(np.bincount(batches, row), np.bincount(batches, codes))


def pooled(observed, strata, null, **options):
    counts = PooledNull(observed, strata)
    for first in range(0, len(null), 70):
        counts.add(first, null[first : first + 70].astype(np.float32))
    return counts.pvalues(**options)


def test_pvalues_count_the_null_of_their_own_stratum():
    rng = np.random.default_rng(0)
    strata = rng.integers(3, size=200)
    null = rng.integers(50, size=(200, 30)) * (1 + strata[:, None]) / 7
    observed = rng.integers(50, size=200) * (1 + strata) / 7
    expected = [
        (1 + (null[strata == s] >= x).sum()) / (1 + null[strata == s].size)
        for x, s in zip(observed, strata, strict=True)
    ]
    np.testing.assert_allclose(pooled(observed, strata, null, fit_tail=False), expected)


def test_a_gene_alone_in_its_stratum_can_still_be_found():
    rng = np.random.default_rng(0)
    observed, null = np.r_[8, np.abs(rng.normal(size=999))], np.abs(rng.normal(size=(1000, 100)))
    pvals = pooled(observed, np.arange(1000) == 0, null, fit_tail=False)
    assert 1 / 100_001 <= pvals[0] < 1e-4


def test_a_fitted_tail_follows_an_exponential_null():
    null = np.random.default_rng(0).exponential(size=(1000, 100))
    observed = np.linspace(0, 40, 1000)
    pvals = pooled(observed, np.zeros(1000), null, fit_tail=True)
    assert (np.diff(pvals[observed > null.max()]) < 0).all()
    np.testing.assert_allclose(-np.log(pvals[observed > 1]), observed[observed > 1], rtol=0.2)


def test_a_tail_bunched_by_ties_is_no_shorter_than_a_normal_one():
    null = np.random.default_rng(0).integers(6, size=(1000, 100))
    pvals = pooled(np.r_[5.5, np.ones(999)], np.zeros(1000), null, fit_tail=True)
    assert pvals[0] == pytest.approx(np.exp(-0.5 * 5) / 100_001, rel=1e-3)


def test_zeros_part_genes_that_have_the_same_largest_tie():
    strata = find_strata(100, np.zeros(3, int), zeros=np.array([0, 30, 31]), largest_tie=np.full(3, 50))
    assert strata[0] != strata[1] == strata[2]


@pytest.mark.parametrize("method", ["rsnr_mad", "rsnr_iqr"])
def test_genes_with_large_ties_do_not_hide_a_strong_gene_without(method):
    rng = np.random.default_rng(0)
    values = np.hstack([rng.normal(size=(200, 300)), rng.integers(1, 3, (200, 300))])
    values[100:, 0] += 1.5
    alone, beside = (ranked(v, (100, 100), methods=method, n_perms=20).var for v in (values[:, :300], values))
    assert beside[f"{method}_pval"]["g0"] < 100 * alone[f"{method}_pval"]["g0"] < 1e-6
