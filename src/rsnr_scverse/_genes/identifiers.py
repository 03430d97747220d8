"""What kind of ID a name is, and when two names mean the same gene."""

import re

import pandas as pd

ACCESSION = r"[A-Z]{1,2}\d{5,6}"

# Tried in this order; what fits none of the others is a symbol. The group is the ID without its version
# and without the "-1" of `var_names_make_unique`.
PATTERNS = {
    "entrez": re.compile(r"(\d+)(?:-\d+)?"),
    "ensembl": re.compile(r"(ENS[A-Z]*G\d{11}|FBgn\d+|WBGene\d+)(?:\.\d+)?(?:_PAR_Y)?(?:-\d+)?"),
    "refseq": re.compile(r"([NX][MRP]_\d+)(?:\.\d+)?(?:-\d+)?"),
    "accession": re.compile(rf"({ACCESSION})(?:\.\d+)?(?:-\d+)?"),
    "probe": re.compile(r"(.+_[as]t|TC\w+\.hg\.\d)(?:-\d+)?"),
    "symbol": re.compile(r"(.+)", re.DOTALL),
}


def id_type_of(name: str) -> str:
    """Tell the kind of an ID from its form."""
    return next(id_type for id_type, pattern in PATTERNS.items() if pattern.fullmatch(name))


def bare_id(name: str, id_type: str) -> str:
    """Strip a version or a suffix that only made the name unique."""
    match = PATTERNS[id_type].fullmatch(name)
    return match[1] if match else name


def clean_ids(values: pd.Series) -> pd.Series:
    """Return IDs as text, without the entries that name no single gene."""
    # Entrez IDs turn into floats wherever a table has gaps.
    ids = values.dropna().astype(str).str.strip().str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    # Array annotations write "---" for no gene and "A /// B" for several.
    return ids[~ids.isin(["", "---", "NA"]) & ~ids.str.contains("///", regex=False)]


def matching_form(ids: pd.Series) -> pd.Series:
    """Spell clean IDs so that case (Enrichr writes C1ORF43) and Ensembl versions do not count."""
    return ids.str.upper().str.replace(r"^(ENS[A-Z]*G\d{11})\.\d+$", r"\1", regex=True)
