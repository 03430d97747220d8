"""The same values give the same result, however they are stored and cut."""

import os
import signal
import threading
import tracemalloc

import anndata as ad
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from plain_statistics import ALL_METHODS, awkward_values, labelled
from scipy import sparse

import rsnr_scverse as rs
from rsnr_scverse._blocks import open_genes, source, tiles
from rsnr_scverse._ranking import observe, select_genes

VALUES = awkward_values(0, 45, 300)
LABELS = np.array(["a", "b", "c"] * 15)
MASK = np.arange(300) % 50 > 20


def results(adata, **options):
    adata.obs["batch"] = np.arange(adata.n_obs) % 2
    tables = []
    for design in ({}, {"reference": "b", "mask_var": MASK, "batch_key": "batch"}):
        rs.tl.rank_genes_robust(adata, "label", methods=ALL_METHODS, n_perms=6, scale="log2", **design, **options)
        tables += [rs.get.ranking(adata, method=ALL_METHODS), rs.get.outliers(adata)]
    rs.tl.classify(adata, "label", classifiers="lda", n_genes=5, n_splits=3, scale="log2", **options)
    return [*tables, rs.get.cv_results(adata)]


@pytest.fixture(scope="module")
def expected():
    return results(labelled(VALUES, LABELS), n_jobs=1)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(source, "_BLOCK_VALUES", 2000)
    monkeypatch.setattr(tiles, "_CHUNK_VALUES", 1500)


def assert_same(found, expected):
    for one, other in zip(found, expected, strict=True):
        pd.testing.assert_frame_equal(one, other, rtol=1e-12, atol=1e-12)


def untidy(values):
    """CSR with shuffled columns, stored zeros and each value in two halves."""
    order = np.tile(np.random.default_rng(0).permutation(values.shape[1]), 2)
    parts = (
        values[:, order].ravel() / 2,
        np.tile(order, len(values)),
        np.arange(len(values) + 1) * len(order),
    )
    return sparse.csr_matrix(parts, shape=values.shape)


def chunked(values, kind=sparse.csr_matrix):
    return da.from_array(values, chunks=(10, -1)).map_blocks(kind, meta=kind(np.empty((0, 0))), dtype=values.dtype)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(
    "store",
    [
        np.asfortranarray,
        lambda values: values.astype(np.float32),
        sparse.csr_matrix,
        sparse.csc_array,
        untidy,
        chunked,
        lambda values: da.from_array(values, chunks=(20, 70)),
    ],
)
def test_matrices_in_memory_and_dask_arrays(store, expected):
    assert_same(results(labelled(store(VALUES), LABELS), n_jobs=3), expected)


@pytest.mark.filterwarnings("ignore:.*zarr.*")
@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
@pytest.mark.parametrize("suffix", ["h5ad", "zarr"])
def test_backed_files(store, suffix, expected, tmp_path):
    getattr(labelled(store(VALUES), LABELS), f"write_{suffix}")(tmp_path / f"a.{suffix}")
    assert_same(results(rs.io.read(tmp_path / f"a.{suffix}", backed=True)), expected)


@pytest.mark.parametrize("dtype", [np.bool_, np.int8, np.uint16, np.int64, np.float16, np.float32, ">f8"])
def test_every_numeric_type(dtype):
    counts = np.random.default_rng(0).poisson(1, (16, 50)).astype(dtype)
    stores = [counts.astype(float), counts]
    stores += [] if dtype in (np.float16, ">f8") else [sparse.csr_matrix(counts), sparse.csc_matrix(counts)]
    tables = [rs.tl.rank_genes_robust(labelled(x, (8, 8)), "label", n_perms=9, copy=True).var for x in stores]
    assert_same(tables, tables[:1] * len(tables))


def test_selection_in_splits_equals_ranking_the_training_samples():
    training = np.random.default_rng(0).random((3, 45)) < 0.7
    codes = np.arange(45) % 2
    chosen = select_genes(open_genes(VALUES), codes, training, methods=ALL_METHODS, n_genes=25)
    for split, rows in enumerate(training):
        adata = labelled(VALUES[rows], codes[rows])
        rs.tl.rank_genes_robust(adata, "label", methods=ALL_METHODS, n_perms=0, scale="log2")
        for method in ALL_METHODS:
            assert chosen[method][split].tolist() == np.argsort(adata.var[f"{method}_rank"].to_numpy())[:25].tolist()


def test_sparse_input_is_never_dense_as_a_whole():
    matrix = sparse.random_array((20_000, 4000), density=0.005, format="csr", rng=0)
    adata = labelled(matrix, (10_000, 10_000), batch=np.arange(20_000) % 4)
    options = {"n_perms": 2, "batch_key": "batch", "scale": "log1p", "n_jobs": 2}
    rs.tl.rank_genes_robust(adata[:, :10].copy(), "label", **options)
    tracemalloc.start()
    rs.tl.rank_genes_robust(adata, "label", **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 * 4000


@pytest.mark.usefixtures("small_blocks")
def test_an_interrupt_leaves_the_earlier_result(monkeypatch):
    adata = labelled(VALUES, LABELS)
    rs.tl.rank_genes_robust(adata, "label", n_perms=0, scale="log2")
    before, released = adata.var.copy(), threading.Event()

    def stuck(*arguments):
        if arguments[-1] == 0:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        released.wait()

    monkeypatch.setattr(observe, "_observe_block", stuck)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            rs.tl.rank_genes_robust(adata, "label", methods="sam", scale="log2", n_jobs=2)
    finally:
        released.set()
        signal.signal(signal.SIGINT, previous)
    pd.testing.assert_frame_equal(adata.var, before)


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_cluster_that_loses_a_worker(expected, monkeypatch):
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        victims, join = [next(iter(client.run(os.getpid).values()))], observe.join

        def kill_then_join(*arguments, **keywords):
            # The ranges of genes are on the workers now, and the permutations still need them.
            if victims:
                os.kill(victims.pop(), signal.SIGKILL)
            return join(*arguments, **keywords)

        monkeypatch.setattr(observe, "join", kill_then_join)
        adata = ad.AnnData(chunked(VALUES), obs=labelled(VALUES, LABELS).obs, var=labelled(VALUES, LABELS).var)
        assert_same(results(adata), expected)
        assert not victims
