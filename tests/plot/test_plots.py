import sys

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import fastsom
from fastsom import Grid, Map, plot
from fastsom.plot import canvas
from fastsom.plot.cells import centers
from tests.cases import clusters, two_component_graph

NAMES = ["cost in $", r"$\broken{$", "_speed"]
X = clusters(200, 3)
SHAPES = [Grid((2, 5)), Grid((4, 5), "hex"), Grid(6), Grid((2, 2, 3)), two_component_graph()]


def render(figure):
    drawn = FigureCanvasAgg(figure)
    drawn.draw()
    return np.asarray(drawn.buffer_rgba())[::-1, :, :3] / 255


def colors_at(axes, points):
    image = render(axes.figure)
    x, y = axes.transData.transform(points).astype(int).T
    return image[y, x]


@pytest.mark.parametrize("grid", SHAPES, ids=repr)
def test_only_the_unit_that_is_hit_lights_up(grid):
    axes = plot.hits(Map(np.arange(grid.n_units)[:, None], grid), [[4]], ax=Figure())
    is_grey = np.abs(colors_at(axes, centers(grid)) - to_rgb(canvas.EMPTY)).max(axis=1) < 0.01
    assert np.flatnonzero(~is_grey).tolist() == [4]


def test_row_zero_is_at_the_top_and_columns_run_right():
    axes = plot.units(Grid((2, 5)), np.arange(10), ax=Figure())
    first, fifth, below = axes.transData.transform(centers(Grid((2, 5)))[[0, 4, 5]])
    assert first[0] < fifth[0]
    assert first[1] == fifth[1] > below[1]


def test_hexagons_tile_the_map_so_that_each_point_shows_its_nearest_unit():
    grid = Grid((4, 5), "hex")
    axes = plot.units(grid, np.arange(20), ax=Figure(dpi=200), cmap="gray")
    points = np.random.default_rng(0).random((500, 2)) * [3.5, 2.5] + [0.5, 0]
    units, distances = Map(grid.positions, grid).nearest(points)
    clear = distances[:, 1] - distances[:, 0] > 0.05
    assert_allclose(colors_at(axes, points)[clear, 0], units[clear, 0] / 19, atol=0.01)


@pytest.mark.parametrize("grid", [*SHAPES[1:], Grid((1, 1))], ids=repr)
def test_every_plot_draws_and_keeps_names_as_text(grid):
    som = fastsom.train(X, grid, 2, feature_names=NAMES)
    d = fastsom.decompose(som, X)
    for draw, names in [
        (lambda ax: plot.components(som, ax=ax), NAMES),
        (lambda ax: plot.features(d, ax=ax), NAMES),
        (lambda ax: plot.mesh(som, X, sizes=d.data_variance, features=NAMES[1:], ax=ax), NAMES[1:]),
        (lambda ax: plot.compare(d, d, labels=NAMES[1:], features=[1], ax=ax), NAMES[1:]),
        (lambda ax: plot.decomposition(d, ax=ax), []),
        (lambda ax: plot.u_matrix(som, ax=ax), ["U-matrix"]),
    ]:
        figure = Figure(dpi=30)
        draw(figure)
        render(figure)
        texts = {text.get_text() for text in figure.findobj(lambda a: hasattr(a, "get_text"))}
        assert texts >= set(names)
        assert figure.axes[0].get_title()


def test_component_planes_are_in_the_datas_units():
    som = fastsom.train(X * 1000, (4, 4), feature_weights="standardize", feature_names=NAMES)
    figure = plot.components(som, ["_speed"], ax=Figure())
    assert_allclose(figure.axes[0].images[0].get_array().ravel(), som.codebook[:, 2])


def test_the_sweep_and_the_history_draw_their_values():
    sweep, history = fastsom.radius_sweep(X, (3, 3), [2, 1], 2), fastsom.History(X)
    fastsom.train(X, (3, 3), 3, callback=history)
    assert_allclose(plot.sweep(sweep, ax=Figure()).lines[2].get_ydata(), sweep.shares[::-1, 2])
    assert_allclose(plot.history(history, ax=Figure()).lines[1].get_ydata(), history.terms[:, 1])


def test_a_plot_uses_given_axes_or_a_new_pyplot_figure():
    d = fastsom.decompose(Map(X[:4], (2, 2)), X)
    figure = Figure()
    assert plot.decomposition(d, ax=figure.subplots(1, 4)) is figure
    with pytest.raises(ValueError, match="4 panels"):
        plot.decomposition(d, ax=figure.axes[0])
    pyplot.switch_backend("agg")
    assert plot.features(d).figure is pyplot.gcf()
    pyplot.close("all")


def test_a_missing_matplotlib_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ModuleNotFoundError, match="pip install matplotlib"):
        plot.u_matrix(Map(X[:4], 4))


def test_each_cluster_has_one_colour_and_its_name_on_one_of_its_units():
    som, labels = Map(np.eye(6), (2, 3)), np.array(NAMES)[[0, 1, 0, 0, 2, 2]]
    axes = plot.clusters(som, labels, ax=Figure(dpi=200))
    colors = colors_at(axes, centers(som.grid) + 0.4)
    assert ((colors[:, None] == colors).all(axis=2) == (labels[:, None] == labels)).all()
    named = {text.get_text(): text.get_position() for text in axes.texts}
    assert [labels[int(3 * y + x)] for x, y in named.values()] == list(named) == NAMES


@pytest.mark.parametrize("labels", [["a", None, "b"], ["a", np.nan, "b"], [1, np.nan, 2]])
def test_a_unit_without_a_label_is_grey(labels):
    som = Map(np.eye(3), (3,))
    axes = plot.clusters(som, labels, ax=Figure())
    assert_allclose(colors_at(axes, centers(som.grid))[1], to_rgb(canvas.EMPTY), atol=0.01)
    assert len(axes.texts) == 2


def test_findings_are_marked_on_their_units():
    X = np.random.default_rng(0).random((1500, 2)) * [1, 1.5]
    som = fastsom.faults.swap(fastsom.train(X, (10, 8)), 9, 70)
    (marks,) = plot.findings(som, fastsom.diagnose(som, X), ax=Figure()).collections
    assert marks.get_label() == "misplaced"
    assert_allclose(marks.get_offsets(), [[1, 1], [6, 8]])


def test_three_outliers_do_not_flatten_the_scale():
    values = np.append(np.linspace(0, 1, 97), [1e6] * 3)
    assert plot.units(Grid((10, 10)), values, ax=Figure()).images[0].get_clim() == (0, 1)


def test_twenty_clusters_have_clearly_different_colours():
    axes = plot.clusters(Map(np.eye(20), (4, 5)), np.arange(20), ax=Figure(dpi=200))
    colors = colors_at(axes, centers(Grid((4, 5))) + 0.4)
    assert np.sort(np.linalg.norm(colors[:, None] - colors, axis=2))[:, 1].min() > 0.1


def test_a_long_name_is_wrapped():
    som = Map(X[:4], (2, 2), feature_names=["a very long name " * 9, "b", "c"])
    title = plot.components(som, ax=Figure()).axes[0].get_title()
    assert 1 < len(title.splitlines()) <= 4
    assert max(map(len, title.splitlines())) < 40


@pytest.mark.parametrize("lattice", ["rect", "hex"])
def test_cells_between_the_units_show_their_distances(lattice):
    axes = plot.u_matrix(
        Map([[0], [1], [5], [11]], Grid((2, 2), lattice)), between=True, ax=Figure()
    )
    shown = np.ravel((axes.images or axes.collections)[0].get_array())
    assert shown[1] == 1
    assert {5, 6, 10} <= set(shown.compressed())


def test_rows_are_named_and_counted_on_their_units():
    som, rows, names = Map([[0], [9]], 2), [[0], [1], [9]], ["a", "a", NAMES[1]]
    assert [text.get_text() for text in plot.labels(som, rows, names, ax=Figure()).texts] == [
        "a (2)",
        NAMES[1],
    ]
    pies = plot.pies(som, rows, names, ax=Figure())
    render(pies.figure)
    assert [len(each.get_paths()) for each in pies.collections] == [1, 1]
    assert len(plot.stars(Map(X[:4], (2, 2)), ax=Figure()).collections) == 3


def test_segments_and_tunings_draw_their_values():
    segments, tuning = fastsom.segment(X, 4), fastsom.tune(X, 20)
    heat = plot.profiles(segments, X, ax=Figure())
    assert heat.texts[0].get_text() == f"{X[segments.predict(X) == 0, 0].mean():.4g}"
    assert len(plot.tree(segments, ax=Figure()).lines) == 3
    widths = [bar.get_width() for bar in plot.tuning(tuning, ax=Figure()).patches]
    assert_allclose(widths, tuning.to_frame()["map_error"])
