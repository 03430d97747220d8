"""The notebooks are stored as `scripts/run_notebooks.py` leaves them. Building the site runs them."""

import json
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_stored_with_the_outputs_of_one_clean_run(path):
    cells = [cell for cell in json.loads(path.read_text(encoding="utf-8"))["cells"] if cell["cell_type"] == "code"]
    assert [cell["execution_count"] for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell["outputs"]]
    figures = [output["data"].pop("image/png") for output in outputs if "image/png" in output.get("data", {})]
    assert figures
    assert not re.search(r'"stderr"|"traceback"|/(tmp|home|root|Users)/|site-packages|it/s', json.dumps(outputs))
    assert path.stat().st_size < 500_000


def test_the_site_lists_them_all():
    listed = re.findall(r"^generated/notebooks/(\w+)$", (ROOT / "docs" / "index.md").read_text("utf-8"), re.MULTILINE)
    assert sorted(listed) == [path.stem for path in NOTEBOOKS]
