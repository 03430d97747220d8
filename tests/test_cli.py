import subprocess
import sys

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from plain_statistics import labelled
from support import shared_path

import rsnr_scverse as rs
from rsnr_scverse.cli import _output, main

QUICK = ["--n-perms", "10", "--n-splits", "2", "--classifiers", "lda"]
RANKING_FILES = {"result.h5ad", "ranking.tsv", "outliers.tsv", "ranking.png"}
CV_FILES = {"cv_summary.tsv", "cv_results.tsv", "cv_boxplot.png"}


def run(*arguments):
    return main(["run", *map(str, arguments), *QUICK])


def files(folder):
    return {path.name for path in folder.iterdir()}


def saved(path, sizes=(6, 6)):
    labelled(np.random.default_rng(0).normal(8, 1, (sum(sizes), 25)), sizes).write_h5ad(path)
    return path


def test_the_shipped_data(tmp_path, capsys):
    assert run("--out", tmp_path / "new" / "folder") == 0
    folder, printed = tmp_path / "new" / "folder", capsys.readouterr().out
    assert files(folder) == RANKING_FILES | CV_FILES
    result = ad.read_h5ad(folder / "result.h5ad")
    table = pd.read_csv(folder / "ranking.tsv", sep="\t")
    assert table["names"][:10].tolist() == rs.get.ranking(result, n_genes=10)["names"].tolist()
    assert all(text in printed for text in ["BCR/ABL vs NEG", table["names"][0], "Cross-validated error"])
    assert len(rs.get.cv_summary(result)) == 12


def test_too_few_samples_still_give_a_ranking(tmp_path, capsys):
    assert run(saved(tmp_path / "in.h5ad", (2, 3)), "--out", tmp_path / "out") == 0
    assert files(tmp_path / "out") == RANKING_FILES
    assert "Too few samples to cross-validate" in capsys.readouterr().out


@pytest.mark.parametrize("layer", [None, "reads"])
def test_counts_are_normalised_and_kept(tmp_path, capsys, layer):
    counts = np.random.default_rng(0).poisson(np.outer(np.arange(1, 9), np.linspace(20, 200, 50)))
    adata = labelled(counts, (4, 4))
    adata.layers["reads"] = counts
    adata.write_h5ad(tmp_path / "in.h5ad")
    assert run(tmp_path / "in.h5ad", "--out", tmp_path, *(["--layer", layer] if layer else [])) == 0
    assert "raw counts: normalised" in capsys.readouterr().out
    result = ad.read_h5ad(tmp_path / "result.h5ad")
    np.testing.assert_array_equal(result.X if layer else result.layers["counts"], counts)
    assert rs.get.ranking(result)["logfoldchanges"].abs().max() < 0.5


def test_a_table_with_a_sample_table(tmp_path):
    matrix = pd.DataFrame(
        np.random.default_rng(0).normal(8, 1, (3, 8)), ["=SUM(A1)", "B", "C"], [f"0{i}" for i in range(8)]
    )
    matrix.to_csv(tmp_path / "matrix.csv")
    pd.DataFrame({"kind": ["x", "y"] * 4}, matrix.columns[::-1]).to_csv(tmp_path / "samples.csv")
    assert run(tmp_path / "matrix.csv", "--obs", tmp_path / "samples.csv", "--groupby", "kind", "--out", tmp_path) == 0
    assert ad.read_h5ad(tmp_path / "result.h5ad").obs["kind"].tolist() == ["y", "x"] * 4
    assert "\n'=SUM(A1)\t" in (tmp_path / "ranking.tsv").read_text()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("microarray/colon.h5ad", ["--paired-by", "patient"]),
        ("microarray/srbct.h5ad", ["--reference", "EWS", "--groups", "RMS", "NB"]),
        ("files/r/ALL_se.rds", ["--groupby", "mol.biol"]),
        ("files/r/pbmc_sce.rds", ["--groupby", "celltype"]),
    ],
)
def test_real_files(name, options, tmp_path):
    assert run(shared_path(name), "--out", tmp_path, *options) == 0
    assert files(tmp_path) == RANKING_FILES | CV_FILES


def test_the_input_is_never_overwritten(tmp_path, capsys):
    content = saved(tmp_path / "result.h5ad").read_bytes()
    (tmp_path / "link.h5ad").symlink_to(tmp_path / "result.h5ad")
    assert run(tmp_path / "link.h5ad", "--out", tmp_path) == 1
    assert "would overwrite the input" in capsys.readouterr().err
    assert (tmp_path / "result.h5ad").read_bytes() == content


def test_a_failed_write_leaves_the_earlier_files(tmp_path, monkeypatch, capsys):
    assert run(saved(tmp_path / "in.h5ad"), "--out", tmp_path / "out") == 0
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}

    def full_disk(ax, path):
        path.write_text("half")
        raise OSError("No space left on device")

    monkeypatch.setattr(_output, "_save", full_disk)
    assert run(tmp_path / "in.h5ad", "--out", tmp_path / "out", "--methods", "sam") == 1
    assert "No space left" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--groupby", "x"], "--groupby (there are: label)"),
        (["--methods", "x"], "Unknown method"),
    ],
)
def test_errors_are_one_line_and_write_nothing(options, message, tmp_path, capsys):
    assert run(saved(tmp_path / "in.h5ad"), "--out", tmp_path / "out", *options) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_importing_loads_no_heavy_library():
    code = "import sys, rsnr_scverse.cli; print({'numba', 'sklearn', 'scanpy', 'matplotlib'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"


def test_a_refused_cross_validation_keeps_the_ranking(tmp_path, capsys):
    assert run(saved(tmp_path / "in.h5ad"), "--out", tmp_path / "out", "--n-genes", "26") == 1
    assert "only 25 exist" in capsys.readouterr().err
    assert files(tmp_path / "out") == RANKING_FILES


def test_estimated_counts_are_rounded_into_a_new_layer(tmp_path, capsys):
    counts = np.random.default_rng(0).poisson(np.outer(np.arange(1, 9), np.linspace(0, 200, 50))).astype(float)
    counts[:, ::3] *= 0.97
    labelled(counts, (4, 4)).write_h5ad(tmp_path / "in.h5ad")
    assert run(tmp_path / "in.h5ad", "--out", tmp_path) == 0
    assert "raw counts: rounded, normalised" in capsys.readouterr().out
    np.testing.assert_array_equal(ad.read_h5ad(tmp_path / "result.h5ad").X, counts)
