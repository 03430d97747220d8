"""The data set that ships in the package."""

from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData

from .._results.recorded_scale import record_scale

FOLDER = Path(__file__).with_name("all_bcrabl_data")


def all_bcrabl() -> AnnData:
    """Load B-cell acute lymphoblastic leukaemias with and without the BCR/ABL fusion.

    These are 79 samples of Bioconductor's ALL package (Chiaretti et al. 2004, Blood 103:2771-2778;
    Artistic-2.0) on Affymetrix HG-U95Av2 arrays. They ship in the package, so no network is needed.

    Returns
    -------
    79 samples × 12,625 probes of log2 RMA values. ``obs["label"]`` is ``NEG`` (42) or ``BCR/ABL`` (37);
    ``obs`` also has ``sex``, ``age``, ``stage``, ``remission``, ``relapse`` and ``fusion_protein``.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> rs.datasets.all_bcrabl().shape
    (79, 12625)
    """
    categorical = dict.fromkeys(["sex", "stage", "remission", "fusion_protein"], "category")
    types = {"sample": str, "label": pd.CategoricalDtype(["NEG", "BCR/ABL"]), "relapse": "boolean"}
    obs = pd.read_csv(FOLDER / "samples.tsv", sep="\t", dtype=types | categorical)
    with np.load(FOLDER / "expression.npz") as stored:
        probes = stored["probes"].astype(str)
        values = stored["byte_planes"].T.copy().view("<f4").reshape(len(probes), len(obs))
    adata = AnnData(values.T.copy(), obs.set_index("sample").rename_axis(None), pd.DataFrame(index=probes))
    adata.uns["source"] = {
        "citation": "Chiaretti et al. (2004) Blood 103:2771-2778",
        "origin": "Bioconductor package ALL 1.40.0",
        "licence": "Artistic-2.0",
        "platform": "Affymetrix HG-U95Av2",
    }
    record_scale(adata, "log2")
    return adata
