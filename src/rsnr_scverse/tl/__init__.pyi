from ._classify import classify as classify
from ._enrich import enrich as enrich
from ._fit_panel import fit_panel as fit_panel
from ._predict import predict as predict
from ._rank_genes_robust import rank_genes_robust as rank_genes_robust
