"""The command's output folder."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from io import BytesIO
from pathlib import Path

import anndata
import h5py
from matplotlib.axes import Axes

from .. import get, io, pl
from .._atomic import atomic_write

_RANKING_FILES = ("result.h5ad", "ranking.tsv", "outliers.tsv", "ranking.png")
_CV_FILES = ("cv_summary.tsv", "cv_results.tsv", "cv_boxplot.png")


def check_folder(folder: Path, inputs: list[Path | None]) -> None:
    """Refuse, before any work, a folder in which results would replace an input or could not be written."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise NotADirectoryError(f"--out needs a folder, but {nearest} is a file.")
    for source in filter(lambda path: path is not None and path.exists(), inputs):
        assert source is not None
        if source.is_dir() and folder.resolve().is_relative_to(source.resolve()):
            raise ValueError(f"--out {folder} lies inside the input {source}. Choose another folder.")
        for target in (folder / name for name in _RANKING_FILES + _CV_FILES):
            if target.exists() and target.samefile(source):
                raise ValueError(f"Writing {target} would overwrite the input {source}. Choose another --out.")


def write_results(adata: anndata.AnnData, folder: Path, symbols: str | None, *, classified: bool) -> list[str]:
    """Write all files under temporary names, and only then put them in place of an earlier run's."""
    methods = list(adata.uns["rank_genes_robust"]["params"]["methods"])
    writers: list[Callable[[Path], None]] = [
        partial(_write_h5ad, adata),
        partial(io.write_table, get.ranking(adata, method=methods, gene_symbols=symbols)),
        partial(io.write_table, get.outliers(adata, by="sample")),
        partial(_save, pl.ranking(adata, gene_symbols=symbols)),
    ]
    if classified:
        writers += [
            partial(io.write_table, get.cv_summary(adata)),
            partial(io.write_table, get.cv_results(adata)),
            partial(_save, pl.cv_boxplot(adata)),
        ]
    names = list(_RANKING_FILES + _CV_FILES * classified)
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as pending:
        for name, write in zip(names, writers, strict=True):
            write(pending.enter_context(atomic_write(folder / name)))
    if not classified and (left := [name for name in _CV_FILES if (folder / name).exists()]):
        print(f"Note: {', '.join(left)} in {folder} are from an earlier run, not from this one.")
    return names


def _write_h5ad(adata: anndata.AnnData, path: Path) -> None:
    """Build the file in memory, because HDF5 crashes the process when a write to disk fails."""
    adata.strings_to_categoricals()
    content = BytesIO()
    with anndata.settings.override(allow_write_nullable_strings=True), h5py.File(content, "w") as file:
        anndata.io.write_elem(file, "/", adata)
        if adata.raw is None:
            file.pop("raw", None)  # as write_h5ad leaves it out: older readers fail on an empty element
    path.write_bytes(content.getbuffer())


def _save(ax: Axes, path: Path) -> None:
    import matplotlib.pyplot as plt

    figure = ax.get_figure(root=True)
    assert figure is not None
    figure.savefig(path, dpi=150)
    plt.close(figure)
