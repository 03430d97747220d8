"""Five classic microarray studies, with their values as published (not logged)."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .._results.recorded_scale import record_scale
from ..io._files import Options
from ..io._matrix import unique_names
from ..io._r.frames import read_matrix, read_vector
from ..io._r.parser import parse_r_file
from ..io._r.value import RValue
from ..io._read import read
from ._download import fetch

N_GOLUB_TRAINING = 38
N_KHAN_TRAINING = 63


def colon() -> AnnData:
    """Load colon tumours and normal tissue (Alon et al. 1999, PNAS 96:6745-6750).

    The file (0.8 MB, from Bioconductor's colonCA; LGPL) is downloaded once, to the folder that the
    environment variable ``RSNR_SCVERSE_DATA`` names or else to the user's cache.

    Returns
    -------
    62 samples × 2,000 probes of raw intensities. ``obs["label"]`` is ``normal`` (22) or ``tumor`` (40);
    ``obs["patient"]`` pairs them. Probes have the study's own IDs; ``var["is_control"]`` marks the controls.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.colon()  # doctest: +SKIP
    """
    source: Any = read(fetch("colonCA.rda"))
    patients, is_tumor = source.obs["samp"].abs().astype(int), source.obs["class"] == "t"
    obs = pd.DataFrame(
        {
            "label": pd.Categorical(np.where(is_tumor, "tumor", "normal")),
            "patient": pd.Categorical([f"P{patient:02}" for patient in patients]),
        },
        index=[f"{'T' if tumor else 'N'}{patient}" for tumor, patient in zip(is_tumor, patients, strict=True)],
    )
    # R turned the controls' padding into dots, and numbered the repeated IDs.
    ids = source.var_names.str.replace(r"\.{2,}\d*$|(?<=\d)\.\d$", "", regex=True)
    var = pd.DataFrame({"hsa_id": ids, "is_control": ~ids.str.contains(".", regex=False)}, index=unique_names(ids))
    return _dataset(source.X, obs, var, "Alon et al. (1999) PNAS 96:6745-6750", "Affymetrix Hum6000")


def leukemia() -> AnnData:
    """Load acute lymphoblastic and myeloid leukaemias (Golub et al. 1999, Science 286:531-537).

    The file (1.6 MB, from Bioconductor's golubEsets; LGPL) is downloaded once, as for :func:`colon`.

    Returns
    -------
    72 samples × 7,129 probes of raw intensities, some negative. ``obs["label"]`` is ``ALL`` (47) or
    ``AML`` (25), and is confounded with ``obs["centre"]``; ``obs["split"]`` is the study's own split.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.leukemia()  # doctest: +SKIP
    """
    source: Any = read(fetch("Golub_Merge.rda"))
    names = {
        "ALL.AML": "label",
        "BM.PB": "tissue",
        "T.B.cell": "lineage",
        "Gender": "sex",
        "Source": "centre",
    }
    obs = source.obs[list(names)].rename(columns=names).rename(index="S{}".format)
    obs.insert(1, "split", _split(source.obs["Samples"].to_numpy() <= N_GOLUB_TRAINING))
    return _hu6800(source.X, obs, source.var_names, "Golub et al. (1999) Science 286:531-537")


def srbct() -> AnnData:
    """Load four kinds of small round blue cell tumour (Khan et al. 2001, Nature Medicine 7:673-679).

    The file (0.4 MB, from CRAN's plsgenomics; GPL 2 or later) is downloaded once, as for :func:`colon`.

    Returns
    -------
    83 samples × 2,308 cDNA clones of intensity ratios. ``obs["label"]`` is ``BL`` (11), ``EWS`` (29),
    ``NB`` (18) or ``RMS`` (25); ``obs["split"]`` is the study's training and test set.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.srbct()  # doctest: +SKIP
    """
    source = _r_object("SRBCT.rda", "SRBCT")
    labels = np.array(["EWS", "BL", "NB", "RMS"])[source.member("Y").numbers().astype(int) - 1]
    obs = _numbered_samples("srbct", pd.Categorical(labels))
    obs["split"] = _split(np.arange(len(obs)) < N_KHAN_TRAINING)
    genes = source.member("gene.names")
    clones = genes.member("Image.Id.").names()
    var = pd.DataFrame(
        {"image_clone": clones, "description": read_vector(genes.member("Gene.Description"))},
        index=unique_names(f"IMAGE:{clone}" for clone in clones),
    )
    values = read_matrix(source.member("X"), Options())
    return _dataset(values, obs, var, "Khan et al. (2001) Nature Medicine 7:673-679", "two-colour cDNA array")


def dlbcl() -> AnnData:
    """Load diffuse large B-cell and follicular lymphomas (Shipp et al. 2002, Nature Medicine 8:68-74).

    The file (0.8 MB, from the R package datamicroarray; MIT) is downloaded once, as for :func:`colon`. It
    has no probe IDs, so the file of :func:`leukemia`, from the same array, is fetched too.

    Returns
    -------
    77 samples × 7,129 probes of raw intensities, some negative. ``obs["label"]`` is ``DLBCL`` (58) or
    ``FL`` (19).

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.dlbcl()  # doctest: +SKIP
    """
    source = _r_object("shipp.RData", "shipp")
    values = np.column_stack([column.numbers() for _, column in source.member("x").items()])
    obs = _numbered_samples("dlbcl", read_vector(source.member("y")))
    return _hu6800(values, obs, leukemia().var_names, "Shipp et al. (2002) Nature Medicine 8:68-74")


def tumorc() -> AnnData:
    """Load medulloblastomas by outcome (data set C of Pomeroy et al. 2002, Nature 415:436-442).

    The file (2 MB, from the EFSIS repository; no licence stated) is downloaded once, as for :func:`colon`.

    Returns
    -------
    60 samples × 7,129 probes of raw intensities, some negative. ``obs["label"]`` is ``survived`` (39) or
    ``died`` (21).

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.tumorc()  # doctest: +SKIP
    """
    header, _, rows = fetch("cns.arff").read_text(encoding="ascii").partition("@data")
    probes = [line.split()[1] for line in header.splitlines() if line.endswith(" numeric")]
    # The file has an underscore where the array's control probes have a slash.
    probes = [re.sub(r"^(AFFX-H\w+?)_(?=[A-Z]\d{5}_)", r"\1/", probe) for probe in probes]
    table = np.loadtxt(rows.split(), delimiter=",", quotechar="'")
    obs = _numbered_samples("tumorc", pd.Categorical.from_codes(table[:, -1].astype(int), ["survived", "died"]))
    return _hu6800(table[:, :-1], obs, probes, "Pomeroy et al. (2002) Nature 415:436-442")


def _r_object(file: str, name: str) -> RValue:
    return parse_r_file(fetch(file), Options()).member(name)


def _numbered_samples(prefix: str, labels: pd.Categorical) -> pd.DataFrame:
    return pd.DataFrame({"label": labels}, index=[f"{prefix}_{n:03}" for n in range(1, len(labels) + 1)])


def _split(is_training: np.ndarray) -> pd.Categorical:
    return pd.Categorical(np.where(is_training, "train", "test"))


def _hu6800(values: np.ndarray, obs: pd.DataFrame, probes: Iterable[str], citation: str) -> AnnData:
    ids = pd.Index(list(probes))
    # Most probe IDs are built on a GenBank accession, by which pp.annotate_genes can find the gene.
    accessions = pd.Categorical(ids.str.extract(r"^([A-Z]\d{5}|[A-Z]{2}\d{6})_", expand=False))
    var = pd.DataFrame({"accession": accessions, "is_control": ids.str.startswith(("AFFX", "hum_alu"))}, index=ids)
    return _dataset(values.astype(np.float32), obs, var, citation, "Affymetrix Hu6800")


def _dataset(values: np.ndarray, obs: pd.DataFrame, var: pd.DataFrame, citation: str, platform: str) -> AnnData:
    adata = AnnData(
        np.ascontiguousarray(values), obs, var, uns={"source": {"citation": citation, "platform": platform}}
    )
    record_scale(adata, "linear")
    return adata
