"""Find the gene that each ID stands for."""

import re
from collections import defaultdict

import pandas as pd

from .._checks import check_choice, listed
from .answer_cache import Hit
from .identifiers import ACCESSION, PATTERNS, bare_id, id_type_of, symbol_in
from .service import GeneService, as_list

COLUMNS = ("symbol", "entrez", "ensembl", "gene_name", "annotation", "annotation_candidates")
FIELDS = "symbol,name,entrezgene,ensembl.gene"

# A later scope gets only the misses of the earlier one: both at once would make many IDs ambiguous.
SCOPES = {
    "entrez": ("entrezgene,retired",),
    "ensembl": ("ensembl.gene", "FLYBASE,WormBase"),
    "refseq": ("refseq",),
    "accession": ("accession",),
    "probe": ("reporter",),
    "locus": ("TAIR,locus_tag", "ensembl.gene"),
    "symbol": ("symbol", "alias"),
}
# Where an ID is tried as it stands, if its kind was guessed and it is not found. Probe sets of Gene ST arrays are
# numbers, symbols such as AC012345.1 look like accessions, and most loci and many probes look like symbols.
OTHER_SCOPES = {
    "entrez": ("reporter",),
    "refseq": ("accession",),
    "accession": ("symbol", "locus_tag,ensembl.gene,reporter", "alias"),
    "locus": ("symbol", "alias"),
    "symbol": ("locus_tag,ensembl.gene,ensembl.transcript,reporter,accession",),
    "compound": ("symbol", "alias"),
}
# The service lacks the Hu6800 array, but its probe sets are named after their accession. So are those of the rat's
# RG-U34 arrays, which it has.
HU6800_PROBE = re.compile(rf"({ACCESSION})(?:_(?:rna|cds|xpt)\d*)?(?:_[a-z])?_at")


def annotate(ids: pd.Series, id_type: str, service: GeneService) -> pd.DataFrame:
    """Return `COLUMNS` for clean IDs, under their index. An ambiguous ID gets candidates, not a gene."""
    check_choice(id_type, ["auto", *PATTERNS], "id_type")
    names = list(ids.unique())
    if id_type == "auto":
        _refuse_row_numbers(names)
    hits = _find_hits(names, id_type, service)
    if not any(hits.values()):
        raise ValueError(
            f"MyGene.info knows none of the IDs ({listed(names, 3)}) for species={service.species!r}. "
            "Check the species, or name a column of var with symbols, loci, or Entrez, Ensembl, GenBank, RefSeq or "
            "Affymetrix IDs. For other arrays, read the platform's annotation with io.read(..., var=)."
        )
    rows = {name: _describe(_distinct_genes(name, found)) for name, found in hits.items()}
    return pd.DataFrame([rows[name] for name in ids], index=ids.index, columns=list(COLUMNS), dtype=object)


def _refuse_row_numbers(names: list[str]) -> None:
    """Most small numbers are valid Entrez IDs, so a platform's feature numbers would map to wrong genes."""
    if names and all(name.isdecimal() for name in names) and max(map(int, names)) < 2 * len(names):
        raise ValueError(
            f"The IDs ({listed(names, 3)}) look like row numbers. Name a column of var with gene IDs, "
            "or pass id_type='entrez' if they are Entrez IDs."
        )


def _search_plan(name: str, id_type: str) -> list[tuple[str, str]]:
    """Return the scopes to try in turn, each with the term to send."""
    kind = id_type_of(name) if id_type == "auto" or "|" in name else id_type
    if kind == "compound":
        # A stable ID is surer than the symbol beside it.
        parts = [part for part in map(str.strip, name.split("|")) if part and id_type_of(part) != "symbol"]
        parts += [symbol_in(name)] if symbol_in(name) != name else []
        steps = [
            step for part in parts if id_type in ("auto", id_type_of(part)) for step in _search_plan(part, id_type)
        ]
    else:
        term = bare_id(name, kind)
        steps = [(scope, term) for scope in SCOPES[kind]]
        if kind == "probe" and (match := HU6800_PROBE.fullmatch(term)):
            steps.append(("accession", match[1]))
    if id_type == "auto":
        steps += [(scope, bare_id(name, kind) if kind == "entrez" else name) for scope in OTHER_SCOPES.get(kind, ())]
    return steps


def _find_hits(names: list[str], id_type: str, service: GeneService) -> dict[str, list[Hit]]:
    hits: dict[str, list[Hit]] = {name: [] for name in names}
    plans = {name: _search_plan(name, id_type) for name in names}
    while plans := {name: steps for name, steps in plans.items() if steps and not hits[name]}:
        terms_by_scope: dict[str, dict[str, str]] = defaultdict(dict)
        for name, steps in plans.items():
            scope, term = steps.pop(0)
            terms_by_scope[scope][name] = term
        for scope, terms in terms_by_scope.items():
            answer = service.look_up(terms.values(), scope, FIELDS)
            hits |= {name: answer[term] for name, term in terms.items()}
    return hits


def _distinct_genes(name: str, hits: list[Hit]) -> list[Hit]:
    """Drop hits that are no real rivals: symbols in another case, and Ensembl-only copies of a gene."""
    hits = [hit for hit in hits if hit.get("symbol") == name] or hits
    in_entrez = {hit.get("symbol") for hit in hits if "entrezgene" in hit}
    genes = {
        str(hit.get("entrezgene") or hit.get("symbol") or hit["_id"]): hit
        for hit in hits
        if "entrezgene" in hit or hit.get("symbol") not in in_entrez
    }
    return list(genes.values())


def _describe(genes: list[Hit]) -> dict[str, str | None]:
    if not genes:
        return {"annotation": "not found"}
    if len(genes) > 1:
        candidates = sorted(gene.get("symbol") or gene["_id"] for gene in genes)
        return {"annotation": "ambiguous", "annotation_candidates": ";".join(candidates)}
    (gene,) = genes
    ensembl = [one for entry in as_list(gene.get("ensembl")) for one in as_list(entry.get("gene"))]
    return {
        "annotation": "found",
        "symbol": gene.get("symbol"),
        "entrez": str(gene["entrezgene"]) if "entrezgene" in gene else None,
        "ensembl": ";".join(sorted(ensembl)) or None,
        "gene_name": gene.get("name"),
    }
