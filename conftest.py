"""Settings for the tests, and for the docstrings' examples, which run with them."""

import matplotlib.pyplot as plt
import pytest

import rsnr_scverse as rs

plt.switch_backend("Agg")
rs.settings.progress = False


def pytest_collection_modifyitems(items):
    """Mark the tests of files that call R, or start a cluster or other processes."""
    for item in items:
        if {"run_r", "LocalCluster", "subprocess"} & vars(getattr(item, "module", None) or object).keys():
            item.add_marker("reference")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")
