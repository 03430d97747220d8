"""The published files of the data sets, fetched once and checked."""

import hashlib
import os
import warnings
from pathlib import Path

from .._settings import settings

FOLDER_VARIABLE = "RSNR_SCVERSE_DATA"
BASE_URL = "https://raw.githubusercontent.com"

# File name: its folder, pinned to a commit, and its SHA-256
SOURCES = {
    "colonCA.rda": (
        "bioc/colonCA/caf96faa4230ed5da6f968e6e3db79a437118140/data",
        "1fd925b3f8b3e11d0ec602da3bc0dba1baf0a84d65f6a72deb64ca3a8f0f4683",
    ),
    "Golub_Merge.rda": (
        "bioc/golubEsets/cc2a249fbbb9d92d5965887eea1d7359f353fbb5/data",
        "fe11232d54ef7f10da74757f2d10c9ec9d4d85ea1bd2e21ffbbbdca37a951a34",
    ),
    "SRBCT.rda": (
        "cran/plsgenomics/8c770daf139b94f6dd073529a53863d6db902a98/data",
        "6d67227b09da8bf0654078fd5b14c4add06e7006c15f5d82932eb256d85fbd44",
    ),
    "shipp.RData": (
        "ramhiser/datamicroarray/a95f6f68ed3debf48ee54f198435fa12aa655b16/data",
        "2f7b5fcb6dd874a67f7b463a5fc17d7e6b2ba69bd30277f8ec953b6b0b681e65",
    ),
    "cns.arff": (
        "zhxiaokang/EFSIS/b5661e589a022bbe86fc8441059af8316b9a9e59/data/CNS",
        "fcb6be19a752c73e47dbb82e2b028dd83f9be0ca7c70dea1a2f86e43e4089586",
    ),
    "airway_rawcounts.csv": (
        "bioconnector/workshops/68ff3e4868b0e5673a1c4399828a3e0adc72f8e4/data",
        "504f3148e23e84061f3f28d109a37732ccc9f1f8e4833b00b105307f2f8eb326",
    ),
    "airway_metadata.csv": (
        "bioconnector/workshops/68ff3e4868b0e5673a1c4399828a3e0adc72f8e4/data",
        "05bd7e78a0ca5b2a2f60ec715296381ca19f31a8c5a51e70c9f60583fa9fcf97",
    ),
    "GSE89_eset.rda": (
        "bioc/curatedBladderData/ed80627b214fbfc534e9c3f383189e3b9fb1486e/data",
        "c4a674175bdbc20533d4ab32bce2bc2222b548f83b56c00d3263c5fc68cf805a",
    ),
    "PMID17099711.GPL8300_eset.rda": (
        "bioc/curatedBladderData/ed80627b214fbfc534e9c3f383189e3b9fb1486e/data",
        "56c0e9459e73f2fe2aa4857b54712bf947b60548368c883f8e6d72a3024eddf8",
    ),
    "small_airway.rda": (
        "bioc/aggregateBioVar/76d82e68b2d5cb9871033e5980cbb2dd821b3314/data",
        "abaa7caa61aa73ea13b979206dcafdd231be8670c42b24523d8de47d3fbd97c9",
    ),
    "h.all.v7.0.symbols.gmt": (
        "broadinstitute/ssGSEA2.0/d2a9c1e7c0ad26f74a1dc5b3d515390d1111eb2e/db/msigdb",
        "4803c09aae50bbd96d53fc681bd5545a4c89278993c15145dd7b7c994f893516",
    ),
}


def fetch(name: str) -> Path:
    """Return the file from the data folder, downloading it if it is not there."""
    with warnings.catch_warnings():
        # In Jupyter, pooch's progress bar asks for ipywidgets, though it works without them.
        warnings.filterwarnings("ignore", "IProgress not found")
        import pooch

    remote_folder, sha256 = SOURCES[name]
    url = f"{BASE_URL}/{remote_folder}/{name}"
    path = Path(os.environ.get(FOLDER_VARIABLE) or pooch.os_cache("rsnr_scverse")).expanduser() / name
    if path.exists():
        # pooch would overwrite it, but in a folder of the user's choice it may be the user's own file.
        if hashlib.sha256(path.read_bytes()).hexdigest() != sha256:
            raise ValueError(f"{path} is not the published file: its SHA-256 differs. Move it away to get {url}.")
        return path
    try:
        downloader = pooch.HTTPDownloader(progressbar=settings.progress, timeout=30)
        pooch.retrieve(url, f"sha256:{sha256}", fname=name, path=path.parent, downloader=downloader)
    except (OSError, ValueError) as error:
        cause = "the file received has the wrong SHA-256" if "SHA256" in str(error) else type(error).__name__
        raise OSError(
            f"Could not download {name} ({cause}). Get it from {url} and save it as {path}, or set the "
            f"environment variable {FOLDER_VARIABLE} to a folder that holds it."
        ) from error
    return path
