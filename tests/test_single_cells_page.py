"""The manual's page on single cells runs as printed."""

import re
from pathlib import Path

import scanpy as sc
from toy_cells import genes, patients_cells

import rsnr_scverse as rs


def test_page_runs_from_cells_to_classified_patients():
    cells = patients_cells(n_patients=12, n_cells=10)
    cells.X = cells.X.toarray()
    cells.X[cells.obs["cell_type"] != "B", 20:30] = 0
    cells.layers["counts"] = cells.X.copy()
    sc.pp.normalize_total(cells)
    sc.pp.log1p(cells)
    page, names = Path(__file__).parents[1] / "docs" / "single-cells.md", {"cells": cells, "rs": rs, "sc": sc}
    for code in re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), flags=re.DOTALL):
        exec(code, names)
    assert set(rs.get.ranking(cells, group="B", key="markers")["names"]) == genes(20, 30)
    assert set(rs.get.ranking(names["bulk"], within="B", n_genes=10)["names"]) == genes(10)
    assert rs.get.cv_summary(names["b_cells"])["error"].item() < 0.1
