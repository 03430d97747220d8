"""Plots as images inside the page."""

from base64 import b64encode
from collections.abc import Callable
from io import BytesIO
from typing import Any

import matplotlib.pyplot as plt
from anndata import AnnData
from matplotlib.axes import Axes

from .._warn import warn
from .parts import Figure

# The browser sets the text, so it has every script's letters. The salt makes a report the same each time.
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "report", "font.sans-serif": ["DejaVu Sans", "Verdana"]}
RASTER_DPI = 170


def draw(caption: str, plot: Callable[..., Axes], adata: AnnData, **options: Any) -> list[Figure]:
    """Return the figure, or none with a warning where the plot refuses the data as they now are."""
    with plt.ioff(), plt.style.context(["default", STYLE]):
        try:
            figure = plot(adata, **options).get_figure(root=True)
        except (ValueError, KeyError) as error:
            warn(f"The figure of pl.{plot.__name__} is left out. {error.args[0]}")
            return []
        assert figure is not None
        plt.close(figure)
        image = BytesIO()
        # A new figure already fits its labels.
        figure.set_layout_engine("none")
        figure.savefig(
            image, format="svg", dpi=RASTER_DPI, metadata=dict.fromkeys(["Date", "Creator", "Type", "Format"])
        )
    width, height = figure.get_size_inches()
    return [Figure(f"data:image/svg+xml;base64,{b64encode(image.getvalue()).decode()}", caption, (width, height))]
