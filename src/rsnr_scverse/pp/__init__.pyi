from ._annotate_genes import annotate_genes as annotate_genes
from ._collapse_probes import collapse_probes as collapse_probes
from ._normalize_counts import normalize_counts as normalize_counts
from ._pseudobulk import pseudobulk as pseudobulk
