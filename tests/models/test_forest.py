import numpy as np
import pytest
from scipy import stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier
from support import microarray

from rsnr_scverse._models.fitting import Training
from rsnr_scverse._models.forest import fit_forest, vote_shares
from rsnr_scverse._models.trees import grow, presort


def bootstrap_counts(seed, n_samples):
    """SplitMix64 in Python's own integers."""
    counts, state = np.zeros(n_samples), int(seed)
    for _ in range(n_samples):
        bits = state = (state + 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        counts[(bits >> 32) * n_samples >> 32] += 1
    return counts


@pytest.mark.parametrize("n_samples", [30, 200, 9000])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_first_cut_is_scikit_learns(n_samples, n_classes):
    rng = np.random.default_rng(n_samples)
    codes = np.arange(n_samples) % n_classes
    values = (rng.normal(size=n_samples) + codes).round(2)[:, None]
    seeds = np.arange(3, dtype=np.uint64)
    roots, nodes = grow(presort(values), codes, seeds)
    for seed, root in zip(seeds, roots, strict=True):
        weights = bootstrap_counts(seed, n_samples)
        stump = DecisionTreeClassifier(max_depth=1).fit(values, codes, sample_weight=weights)
        assert nodes.threshold[root] == pytest.approx(stump.tree_.threshold[0], abs=1e-5)


def test_trees_are_grown_out():
    rng = np.random.default_rng(0)
    values, codes = rng.normal(size=(80, 9)), rng.integers(3, size=80)
    shares = vote_shares(fit_forest(Training(values, codes, 3)), values)
    # A sample is in 63% of the bootstraps, and each of those trees has it right.
    assert shares[np.arange(80), codes].min() > 0.55


def test_equal_samples_vote_by_their_shares():
    codes = (np.arange(200) < 60).astype(int)
    shares = vote_shares(fit_forest(Training(np.zeros((200, 4)), codes, 2)), np.zeros((1, 4)))
    assert shares[0] == pytest.approx([0.7, 0.3], abs=0.06)


def test_one_varying_gene_is_found_among_constant_ones():
    codes = np.arange(40) % 2
    values = np.zeros((40, 25))
    values[:, 7] = np.where(codes, np.nextafter(1, 2), 1)
    assert np.array_equal(vote_shares(fit_forest(Training(values, codes, 2)), values)[:, 1], codes)


def test_threads_do_not_change_the_trees():
    rng = np.random.default_rng(0)
    values, codes = rng.normal(size=(600, 16)), rng.integers(2, size=600)
    one, two = (fit_forest(Training(values, codes, 2, 5, n_jobs)) for n_jobs in (1, 2))
    np.testing.assert_equal(one, two)


@pytest.mark.parametrize("name", ["colon", "leukemia", "srbct", "dlbcl", "tumorc", "prostate", "p53"])
def test_votes_match_scikit_learns(name):
    adata = microarray(name)
    codes = adata.obs["label"].cat.codes.to_numpy()
    best = np.argsort(stats.mannwhitneyu(adata.X[codes == 0], adata.X[codes == 1]).pvalue)[:20]
    values = adata.X[:, best].astype(float)
    ours, theirs = np.empty((2, len(codes)))
    for train, test in StratifiedKFold(2).split(values, codes):
        ours[test] = vote_shares(fit_forest(Training(values[train], codes[train], 2)), values[test])[:, 1]
        peer = RandomForestClassifier(500, random_state=0).fit(values[train], codes[train])
        theirs[test] = peer.predict_proba(values[test])[:, 1]
    # Two forests of 500 trees differ with a standard deviation of at most 0.032.
    assert np.sqrt(np.mean((ours - theirs) ** 2)) < 0.035
    assert roc_auc_score(codes, ours) == pytest.approx(roc_auc_score(codes, theirs), abs=0.015)
