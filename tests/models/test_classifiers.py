import numpy as np
import pytest
from sklearn.covariance import OAS
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from support import run_r

from rsnr_scverse._models import svm
from rsnr_scverse._models.classifiers import CLASSIFIERS, read_classifiers
from rsnr_scverse._models.fitting import Training, softmax
from rsnr_scverse._models.model import apply_model, fit_models


def blobs(n_classes, n_samples=60, n_genes=6, seed=0):
    rng = np.random.default_rng(seed)
    codes = np.minimum(np.arange(2 * n_samples) % (n_classes + 1), n_classes - 1)
    values = rng.normal(size=(2 * n_samples, n_genes)) + rng.normal(size=(2 * n_samples, 1))
    values += rng.normal(size=(n_classes, n_genes))[codes]
    return Training(values[:n_samples], codes[:n_samples], n_classes), values[n_samples:]


def scores(name, training, test):
    return CLASSIFIERS[name].score(CLASSIFIERS[name].fit(training), test)


def run(name, values, codes, test, preprocess):
    (model,) = fit_models(values, codes, [CLASSIFIERS[name]], preprocess=preprocess, seed=0, n_jobs=1)
    return apply_model(model, CLASSIFIERS[name], test)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    ("name", "peer"),
    [("nb", GaussianNB()), ("knn", KNeighborsClassifier())],
)
def test_shares_are_scikit_learns(name, peer, n_classes):
    training, test = blobs(n_classes)
    expected = peer.fit(training.values, training.codes).predict_proba(test)
    np.testing.assert_allclose(softmax(scores(name, training, test)), expected, atol=1e-5)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(("name", "peer"), [("svm", SVC(kernel="linear")), ("svm_rbf", SVC(gamma="auto"))])
def test_margins_are_scikit_learns(name, peer, n_classes):
    training, test = blobs(n_classes)
    ours = scores(name, training, test)
    expected = peer.fit(training.values, training.codes).decision_function(test)
    np.testing.assert_allclose(ours[:, 1] - ours[:, 0] if n_classes == 2 else ours, expected, atol=1e-6)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_logistic_weights_are_at_the_penalised_optimum(n_classes):
    (values, codes, *_), _ = training, _ = blobs(n_classes)
    state = CLASSIFIERS["logistic"].fit(training)
    residuals = np.eye(n_classes)[codes] - softmax(CLASSIFIERS["logistic"].score(state, values))
    # Two classes share one vector of weights, half for each.
    weights = state["weights"] * (2 if n_classes == 2 else 1)
    np.testing.assert_allclose(0.1 * residuals.T @ values, weights, atol=0.005)


def test_solver_for_many_samples_agrees_with_the_exact_one(monkeypatch):
    training, test = blobs(3, n_samples=900)
    exact = scores("svm", training, test).argmax(axis=1)
    monkeypatch.setattr(svm, "MOST_FOR_EXACT_SOLVER", 10)
    assert (scores("svm", training, test).argmax(axis=1) == exact).mean() > 0.97


@pytest.mark.parametrize("n_genes", [1, 6, 150])
def test_lda_is_the_textbook_rule_with_oas_shrinkage(n_genes):
    (values, codes, *_), test = training, _ = blobs(3, n_genes=n_genes)
    means = np.array([values[codes == code].mean(axis=0) for code in range(3)])
    spread = (values - means[codes]).std(axis=0)
    precision = OAS().fit((values - means[codes]) / spread).precision_ / np.outer(spread, spread)
    distances = np.einsum("skg,gh,skh->sk", test[:, None] - means, precision, test[:, None] - means)
    expected = softmax(np.log(np.bincount(codes)) - distances / 2)
    np.testing.assert_allclose(softmax(scores("lda", training, test)), expected, atol=1e-8)


def test_lda_tends_to_the_classical_one():
    training, test = blobs(3, n_samples=5000)
    expected = LinearDiscriminantAnalysis().fit(training.values, training.codes).predict_proba(test)
    np.testing.assert_allclose(softmax(scores("lda", training, test)), expected, atol=0.01)


def test_knn_counts_tied_neighbours_as_r_does(tmp_path):
    training, test = blobs(2, n_genes=2)
    training, test = training._replace(values=training.values.round()), test.round()
    np.savetxt(tmp_path / "train", np.column_stack([training.codes, training.values]))
    np.savetxt(tmp_path / "test", test)
    code = "a <- read.table('train'); cat(attr(knn(a[-1], read.table('test'), a[[1]], 5, prob = TRUE), 'prob'))"
    expected = np.array(run_r(code, tmp_path, ["class"]).split(), dtype=float)
    np.testing.assert_allclose(softmax(scores("knn", training, test)).max(axis=1), expected, atol=1e-5)


@pytest.mark.parametrize("preprocess", ["robust", "standard", None])
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_two_samples_a_class_with_constant_and_missing_genes(name, preprocess):
    values = np.array([[0, 1, np.nan, 0.1], [0, 1, np.nan, np.nan], [5, 1, np.nan, 4.0], [5, 1, np.nan, 4.2]])
    predicted, scored = run(name, values, np.array([1, 1, 0, 0]), values[[0, 3]], preprocess)
    assert predicted.tolist() == [1, 0]
    assert np.isfinite(scored).all()


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_the_numbering_of_classes_changes_nothing(name):
    (values, codes, *_), test = blobs(3, n_genes=2)
    values, test, renamed = values.round(), test.round(), np.array([2, 0, 1])
    predicted, scored = run(name, values, codes, test, "robust")
    other_predicted, other_scored = run(name, values, renamed[codes], test, "robust")
    assert np.array_equal(renamed[predicted], other_predicted)
    assert np.array_equal(scored, other_scored[:, renamed])


@pytest.mark.parametrize("name", ["knn", "svm_rbf"])
def test_quadratic_classifiers_refuse_an_atlas(name):
    with pytest.raises(ValueError, match=r"at most .* not 700,000"):
        read_classifiers(name, 700_000)
