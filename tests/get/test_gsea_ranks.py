import anndata as ad
import numpy as np
import pandas as pd
import pytest

import rsnr_scverse as rs

SETS = {name: [f"S{i}" for i in range(start, start + 20)] for name, start in [("up", 0), ("down", 20), ("no", 60)]}


def ranked(classes):
    """Two probes a gene, of which only the second has the effect; one probe is constant, one unnamed."""
    labels = np.repeat(classes, 10)
    values = np.random.default_rng(0).normal(8, 1, (len(labels), 300))
    values[-10:, 150:190] += np.repeat([4, -4], 20)
    values[:, 100] = 8
    symbols = [f"S{i % 150}" for i in range(299)] + [None]
    adata = ad.AnnData(values, var=pd.DataFrame({"symbol": symbols}, index=[f"p{i}" for i in range(300)]))
    adata.obs["label"] = labels
    rs.tl.rank_genes_robust(adata, "label", methods=("rsnr_mad", "pos"), n_perms=0)
    return adata


@pytest.fixture(scope="module")
def adata():
    return ranked(["a", "b"])


def test_strongest_probe_stands_for_its_gene(adata):
    ranks = rs.get.gsea_ranks(adata, gene_symbols="symbol")
    expected = adata.var.drop("p100").groupby("symbol")["rsnr_mad_score"].agg(lambda scores: max(scores, key=abs))
    assert ranks.to_dict() == pytest.approx(expected.to_dict())
    assert ranks.is_monotonic_decreasing
    assert rs.get.gsea_ranks(adata, gene_symbols="symbol", group="a").to_dict() == (-ranks).to_dict()


@pytest.mark.filterwarnings("ignore:The inplace keyword")  # gseapy's own use of pandas
@pytest.mark.parametrize("method", ["rsnr_mad", "pos"])
def test_gseapy_takes_the_ranks_as_they_are(adata, method):
    ranks = rs.get.gsea_ranks(adata, method=method, gene_symbols="symbol")
    import gseapy

    result = gseapy.prerank(ranks, SETS, permutation_num=100, threads=1).res2d.set_index("Term")
    assert result.loc["up", "ES"] > 0.8
    assert result.loc["down", "ES"] < -0.8


def test_decoupler_takes_the_wide_ranks_as_they_are():
    adata = ranked(["a", "b", "c"])
    with pytest.raises(ValueError, match="Pass one as group, or wide=True"):
        rs.get.gsea_ranks(adata)
    import decoupler

    network = pd.Series(SETS).explode().rename_axis("source").reset_index(name="target").assign(weight=1.0)
    scores, pvals = decoupler.mt.ulm(rs.get.gsea_ranks(adata, gene_symbols="symbol", wide=True), network)
    assert list(scores.index) == ["a", "b", "c"]
    assert scores.loc["c", "up"] > 0 > scores.loc["c", "down"]
    assert pvals.loc["c", "up"] < 1e-6 < pvals.loc["c", "no"]
