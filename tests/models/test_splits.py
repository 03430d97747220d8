import numpy as np
import pytest

from rsnr_scverse._models.splits import count_classes, folds, inner_folds, random_splits

CODES = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [40, 20, 3]))
SAMPLES = np.arange(len(CODES))


@pytest.mark.parametrize(("test_size", "tested"), [(0.3, [12, 6, 1]), (0.01, [1, 1, 1]), (0.99, [38, 18, 1])])
def test_each_class_is_on_both_sides(test_size, tested):
    splits = random_splits(CODES, SAMPLES, 30, test_size, np.random.default_rng(0))
    assert (count_classes(splits.test, CODES) == tested).all()
    assert np.array_equal(splits.training, ~splits.test)


def test_samples_of_a_class_are_tested_equally_often():
    splits = random_splits(CODES, SAMPLES, 1000, 0.3, np.random.default_rng(0))
    np.testing.assert_allclose(splits.test.mean(axis=0)[CODES < 2], 0.3, atol=0.06)


def test_folds_test_each_sample_once_and_keep_the_class_shares():
    splits = folds(CODES, SAMPLES, 5, np.random.default_rng(0))
    assert (splits.test.sum(axis=0) == 1).all()
    assert np.ptp(count_classes(splits.test, CODES), axis=0).tolist() == [0, 0, 1]


@pytest.mark.parametrize("seed", range(10))
def test_units_stay_on_one_side_whatever_the_classes_are_called(seed):
    rng = np.random.default_rng(seed)
    codes, units = rng.integers(3, size=60), np.unique(rng.integers(25, size=60), return_inverse=True)[1]
    outer = random_splits(codes, units, 5, 0.3, np.random.default_rng(1))
    inner = inner_folds(outer.training[0], codes, units, 0)
    assert not ((inner.training | inner.test) & outer.test[0]).any()
    for splits in (outer, inner):
        assert count_classes(splits.training, codes).min() >= 2
        assert not any(set(units[training]) & set(units[test]) for training, test in zip(*splits, strict=True))
    assert np.array_equal(random_splits(2 - codes, units, 5, 0.3, np.random.default_rng(1)).test, outer.test)
