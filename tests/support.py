"""Access to what lies outside the project: reference data and R. Both are optional, except in CI."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import anndata as ad
import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


def unavailable(reason):
    if os.environ.get("RSNR_SCVERSE_REQUIRE_REFERENCES"):
        pytest.fail(reason)
    pytest.skip(reason)


def shared_path(relative):
    path = SHARED / relative
    if not path.exists():
        unavailable(f"needs the reference file ../shared/data/{relative}")
    return path


def microarray(name):
    """One of the seven benchmark sets, srbct cut to its two largest classes."""
    adata = ad.read_h5ad(shared_path(f"microarray/{name}.h5ad"))
    return adata[adata.obs["label"].isin(["EWS", "RMS"])].copy() if name == "srbct" else adata


@cache
def has_r_package(package):
    if shutil.which("Rscript") is None:
        return False
    probe = f"quit(status = !nzchar(system.file(package = '{package}')))"
    return subprocess.run(["Rscript", "-e", probe], capture_output=True, check=False).returncode == 0


def run_r(code, folder, packages=()):
    """Run R code in a folder, with the packages attached, and return what it printed."""
    for package in ("base", *packages):
        if not has_r_package(package):
            unavailable(f"needs R with the package {package}")
    script = Path(folder) / "script.R"
    attach = "".join(f"suppressMessages(library({package}))\n" for package in packages)
    script.write_text(attach + code, encoding="utf-8")
    done = subprocess.run(
        ["Rscript", script.name],
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, "LC_ALL": "C.UTF-8"},
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
