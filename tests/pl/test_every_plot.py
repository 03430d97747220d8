"""What all plots promise."""

import inspect
import pickle
from itertools import combinations

import anndata as ad
import matplotlib as mpl
import matplotlib.pyplot as plt
import pytest
from matplotlib.text import Text

import rsnr_scverse as rs

PLOTS = sorted(rs.pl.__all__)
VARIANTS = [
    ("confusion", {"groupby": "label"}),
    ("roc", {"groupby": "label"}),
    ("roc", {"per_class": True, "key": "panel"}),
    ("enrichment", {"kind": "counts"}),
    ("enrichment", {"kind": "significance"}),
    ("overlap", {"methods": ["robust_sam", "rsnr_mad", "wilcoxon"]}),
    ("ranking", {"method": "rsnr_mad", "n_genes": 1}),
]


def draw(name, adata, **options):
    plot = getattr(rs.pl, name)
    if "gene_symbols" in inspect.signature(plot).parameters:
        options["gene_symbols"] = "symbol"
    return plot(adata, **({"n_genes": 15} if name == "overlap" else {}), **options)


def drawn_texts(figure, monkeypatch):
    """Record what a rendering really draws: an Axes also holds labels for ticks outside its limits."""
    boxes, original = [], Text.draw

    def record(text, renderer):
        original(text, renderer)
        if text.get_visible() and text.get_text():
            boxes.append((text.get_text(), Text.get_window_extent(text, renderer).padded(-1)))

    monkeypatch.setattr(Text, "draw", record)
    figure.draw_without_rendering()
    return boxes


@pytest.mark.parametrize(("name", "options"), [*((name, {}) for name in PLOTS), *VARIANTS])
def test_labels_are_neither_clipped_nor_colliding(crowded, monkeypatch, name, options):
    figure = draw(name, crowded, **options).figure
    texts = drawn_texts(figure, monkeypatch)
    assert len(texts) > 5
    assert [text for text, box in texts if figure.bbox.count_contains(box.corners()) < 4] == []
    assert [(a, b) for (a, first), (b, second) in combinations(texts, 2) if first.overlaps(second)] == []


@pytest.mark.parametrize("layout", ["none", "constrained"])
def test_legends_in_a_grid_take_no_width_and_lie_under_no_label(two, monkeypatch, layout):
    figure, axes = plt.subplots(2, 3, figsize=(13, 9), layout=layout)
    for name, ax in zip(["volcano", "ranking", "sam", "gene", "enrichment", "heatmap"], axes.flat, strict=True):
        draw(name, two, ax=ax)
    texts = drawn_texts(figure, monkeypatch)
    for ax in axes.flat:
        legend = ax.get_legend()
        box, own = legend.get_window_extent(), {text.get_text() for text in legend.get_texts()}
        assert ax.bbox.width > 2 / 3 * mpl.transforms.Bbox.union([ax.bbox, box]).width
        assert {text for text, place in texts if place.overlaps(box)} == own
        assert not any(box.overlaps(other.bbox) for other in axes.flat)


@pytest.mark.parametrize("name", PLOTS)
def test_draws_on_given_axes_and_changes_nothing_else(two, name):
    adata = two.copy()
    figure, ax = plt.subplots(figsize=(5, 4))
    state, style = pickle.dumps((dict(adata.uns), adata.X, adata.obs, adata.var)), dict(mpl.rcParams)
    assert draw(name, adata, ax=ax) is ax
    assert ax.has_data()
    assert (plt.get_fignums(), figure.get_size_inches().tolist()) == ([figure.number], [5, 4])
    assert pickle.dumps((dict(adata.uns), adata.X, adata.obs, adata.var)) == state
    assert dict(mpl.rcParams) == style


@pytest.mark.parametrize("name", PLOTS)
def test_missing_result_names_the_tool_and_leaves_no_figure(two, name):
    with pytest.raises(KeyError, match=r"Run rs\.tl\."):
        draw(name, ad.AnnData(two.X, two.obs, two.var))
    assert plt.get_fignums() == []


@pytest.mark.parametrize("name", ["ranking", "volcano", "sam", "gene", "heatmap", "outliers"])
def test_renamed_classes_keep_the_users_colours(two, name):
    adata = two.copy()
    adata.obs["label"] = adata.obs["label"].cat.rename_categories(["_x", "$y$"])
    adata.uns["label_colors"] = ["#112233", "#abcdef"]
    ax = draw(name, adata)
    fills = [patch.get_facecolor() for patch in (*ax.patches, *ax.get_legend().get_patches())]
    fills += [color for points in ax.collections for color in points.get_facecolor()]
    assert "#abcdef" in map(mpl.colors.to_hex, fills)
    assert any(r"\$y\$" in text.get_text() for text in ax.findobj(Text))


@pytest.mark.parametrize("name", ["ranking", "volcano", "sam", "gene", "heatmap", "outliers", "overlap", "roc"])
def test_subset_is_drawn_with_a_warning(two, name):
    with pytest.warns(UserWarning, match="no longer in|were removed"):
        assert draw(name, two[2:, 3:]).has_data()
