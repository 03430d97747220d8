"""The command's arguments. Each has the name and meaning of a function's parameter."""

from argparse import SUPPRESS, ArgumentParser
from importlib.metadata import version
from pathlib import Path


def build_parser() -> ArgumentParser:
    """Build the parser. Options that are not given are left out, so that the functions' defaults hold."""
    parser = ArgumentParser(prog="rsnr-scverse", description="Outlier-robust gene selection and classification.")
    parser.add_argument("--version", action="version", version=version("rsnr-scverse"))
    summary = "Rank genes, estimate the classification error, and write tables and figures."
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser("run", help=summary, description=summary, argument_default=SUPPRESS)
    add = run.add_argument
    add(
        "input",
        nargs="?",
        type=Path,
        default=None,
        help="h5ad, zarr, R, GEO, GCT or table; default: example data",
    )
    add("--out", type=Path, required=True, metavar="DIR", help="the folder to write to")
    add("--obs", type=Path, metavar="FILE", help="a sample table or CLS file")
    add("--groupby", default="label", metavar="COLUMN", help="the column with the classes (default: label)")
    add("--gene-symbols", metavar="COLUMN", help="the column of gene names to show")
    add("--quiet", action="store_true", default=False, help="show no progress bars")

    add = run.add_argument_group("analysis").add_argument
    add("--methods", nargs="+", metavar="NAME", help="default: robust_sam rsnr_mad rsnr_iqr pos")
    add("--groups", nargs="+", metavar="CLASS", help="the classes to rank; default: all")
    add("--reference", metavar="CLASS", help="the class to compare with; default: the rest")
    add("--paired-by", metavar="COLUMN", help="pairs of samples, which also stay together in splits")
    add("--batch-key", metavar="COLUMN", help="batches to allow for in the ranking")
    add("--layer", metavar="NAME", help="the layer to read instead of X")
    add("--scale", choices=["auto", "log2", "log1p", "linear"], help="auto normalises raw counts")
    add("--no-greedy", dest="greedy", action="store_false", help="rank by score alone, as suits single cells")
    add("--n-perms", type=int, metavar="N", help="permutations; default: up to 1000")
    add("--classifiers", nargs="+", metavar="NAME", help="default: svm knn rf lda nb")
    add("--n-genes", nargs="+", type=int, metavar="N", help="panel sizes; default: 10 20 30")
    add("--n-splits", type=int, metavar="N", help="70/30 splits; 0 only ranks; default: 100")
    add("--rng", type=int, metavar="SEED", help="default: 0")
    add("--n-jobs", type=int, metavar="N", help="threads; default: all cores")

    add = run.add_argument_group("reading").add_argument
    add("--genes", choices=["rows", "columns"], help="where a table has its genes")
    add("--annotation", nargs="+", metavar="COLUMN", help="columns of numbers that are not expression values")
    add("--missing", nargs="+", metavar="TEXT", help="further ways of writing a missing value")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark")
    add("--encoding", metavar="NAME", help="default: utf-8")
    add("--sheet", metavar="NAME", help="the worksheet")
    add("--object-name", metavar="NAME", help="the object in an R file")
    add("--assay", metavar="NAME", help="the assay of an R object")
    add("--max-gb", type=float, metavar="GB", help="the size limit of the unpacked file; default: 4")
    return parser
