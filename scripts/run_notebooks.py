"""Run the notebooks and store their outputs in place.

    python scripts/run_notebooks.py [NAME ...]

Without names, all are run. A notebook that fails or warns is left as it was.
"""

import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

FOLDER = Path(__file__).resolve().parents[1] / "notebooks"
SMALL_FIGURES = "--InlineBackend.print_figure_kwargs={'bbox_inches': 'tight', 'dpi': 80}"


def run(path):
    notebook = nbformat.read(path, as_version=4)
    metadata = notebook.metadata.copy()
    client = NotebookClient(notebook, record_timing=False, coalesce_streams=True, extra_arguments=[SMALL_FIGURES])
    client.execute(cwd=FOLDER)
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if output.get("name") == "stderr":
                sys.exit(f"{path.name} is unchanged, because this cell warns:\n{cell.source}\n\n{output.text}")
    # The kernel adds its own version, which would differ from one machine to the next.
    notebook.metadata = metadata
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for path in [FOLDER / f"{name}.ipynb" for name in sys.argv[1:]] or sorted(FOLDER.glob("*.ipynb")):
        run(path)
        print(path.name)
