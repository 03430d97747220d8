"""The check of a ranking's samples."""

from anndata import AnnData

from .. import get, pl
from .._results.ranking import StoredRanking
from .figures import draw
from .parts import COUNT, SHARE, Block, Column, Section, Table
from .wording import MOST_NAMED, counted, joined

ADVICE = {
    "many outliers": "A sample with many outliers may be of poor quality, or of another tissue.",
    "resembles the other class": "A sample that resembles the other class in most of the top genes may be mislabelled, "
    "though some always do where the classes overlap.",
}


def check_samples(adata: AnnData, key: str, stored: StoredRanking) -> tuple[list[str], Section]:
    """Return the findings and the section."""
    table = get.outliers(adata, by="sample", key=key)
    suspects, sizes = table[table["suspect"] != ""], stored.entry["samples"]["label"].value_counts(sort=False)
    groups = joined((f"{stored.names[name]} ({size:,})" for name, size in sizes[sizes > 0].items()), 20)
    caption = (
        "Samples that lie close together have similar expression. The right panel shows in what share of the genes "
        "each sample is an outlier."
    )
    blocks: list[Block] = [
        f"The analysis used {counted(sizes.sum(), 'sample')}. By “{stored.params['groupby']}”, they are {groups}.",
        draw(caption, pl.samples, adata, key=key),
    ]
    if suspects.empty:
        if not stored.params.get("robust", True):
            finding = "The samples were not searched for outliers."
        elif table["n_outliers"].any():
            finding = "No sample stands out by its outliers."
        else:
            finding = "No value was set aside as an outlier, though in a very small study few can be told."
        return [finding], Section("Samples", blocks)
    by_reason = suspects.groupby("suspect")["sample"]
    reasons = "; ".join(f"{joined(names, MOST_NAMED)} ({reason})" for reason, names in by_reason)
    advice = [ADVICE[reason] for reason in ADVICE if reason in by_reason.groups]
    blocks += [
        " ".join([*advice, "These samples are still in the analysis. Check their records before you remove any."]),
        Table(
            "The samples that deserve a second look.",
            Column("Sample", suspects["sample"]),
            Column("Group", suspects["group"]),
            Column("Reason", suspects["suspect"]),
            Column("Outlying values", suspects["n_outliers"], COUNT),
            Column("Top genes like the other class", suspects["like_other_class"], SHARE),
        ),
    ]
    verb = "deserves" if len(suspects) == 1 else "deserve"
    return [f"{counted(len(suspects), 'sample')} {verb} a second look: {reasons}."], Section("Samples", blocks)
