"""What kind of ID a name is, and when two names mean the same gene."""

import re

import pandas as pd

ACCESSION = r"[A-Z]{1,2}\d{5,6}"
VERSIONED_ENSEMBL = re.compile(r"^(ENS[A-Z]*[GT]\d{11})\.\d+$")

# Tried in this order; what fits none of the others is a symbol. The group is the ID without its version
# and without the "-1" of `var_names_make_unique`.
PATTERNS = {
    "entrez": re.compile(r"(\d+)(?:-\d+)?"),
    "ensembl": re.compile(r"(ENS[A-Z]*G\d{11}|FBgn\d+|WBGene\d+)(?:\.\d+)?(?:_PAR_Y)?(?:-\d+)?"),
    "refseq": re.compile(r"([NX][MRP]_\d+)(?:\.\d+)?(?:-\d+)?"),
    "accession": re.compile(rf"({ACCESSION})(?:\.\d+)?(?:-\d+)?"),
    "probe": re.compile(r"(.+_[as]t|TC\w+\.[a-z]{2}\.\d)(?:-\d+)?"),
    "locus": re.compile(r"(?i)(AT[1-5CM]G\d{5})(?:\.\d+)?(?:-\d+)?"),
    "symbol": re.compile(r"(.*)", re.DOTALL),
}
# Numbers that an assembler or a database gave, such as MSTRG.3, XLOC_000012 and ENST00000269305
SERIAL_NUMBER = re.compile(r"[._:]\d|\d{5}|^gene[-:]")


def id_type_of(name: str) -> str:
    """Tell the kind of an ID from its form. Several IDs joined by "|" are "compound"."""
    if "|" in name:
        return "compound"
    return next(id_type for id_type, pattern in PATTERNS.items() if pattern.fullmatch(name))


def symbol_in(name: str) -> str:
    """Return the symbol in `ID|SYMBOL` or `SYMBOL|ID`. Any other name, such as one of two symbols, is unchanged."""
    parts = [part for part in dict.fromkeys(map(str.strip, name.split("|"))) if re.search(r"[^\W\d]", part)]
    symbols = [part for part in parts if id_type_of(part) == "symbol" and not SERIAL_NUMBER.search(part)] or parts[-1:]
    return symbols[0] if len(symbols) == 1 else name


def without_version(name: str) -> str:
    """Strip the version of an Ensembl ID, which differs between releases."""
    return VERSIONED_ENSEMBL.sub(r"\1", name) if name.startswith("ENS") else name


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
    """Spell clean IDs so that case (Enrichr writes C1ORF43), Ensembl versions and an ID before a "|" do not count."""
    forms = [without_version((symbol_in(name) if "|" in name else name).upper()) for name in ids]
    return pd.Series(forms, ids.index, dtype=ids.dtype if ids.dtype != "category" else object, name=ids.name)
