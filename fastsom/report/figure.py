"""The map as a Bokeh figure. The page's script recolours it, and listens to its selection."""

import math
from typing import Any

import numpy as np

from fastsom.geometry.grid import Grid
from fastsom.model.map import encoding_of, prototypes_of
from fastsom.plot.cells import centers, label_places
from fastsom.report.contents import Contents
from fastsom.runtime.arrays import Floats
from fastsom.runtime.extras import require

# A taller tooltip would leave the window.
_HOVERED_COLUMNS = 12
# A longer chain would be too thin to click.
_LONGEST_LINE = 24
# On a larger map, outlines would hide the colors.
_MOST_OUTLINED = 1500


def _places(grid: Grid) -> Floats:
    """Lay a long chain out as a winding line."""
    points = centers(grid)
    if not grid.graph and grid.n_units == max(grid.shape) > _LONGEST_LINE:
        width = math.ceil(math.sqrt(3 * grid.n_units))
        line, step = np.divmod(np.arange(grid.n_units), width)
        return np.column_stack([np.where(line % 2, width - 1 - step, step), 1.5 * line])
    return points


def _cell(grid: Grid, points: Floats) -> dict[str, Any]:
    if grid.graph:
        return {
            "n": 16,
            "radius": (np.ptp(points, axis=0).max() or 1) / (3 * math.sqrt(grid.n_units)),
        }
    if grid.lattice == "hex":
        return {"n": 6, "radius": 3**-0.5}
    return {"n": 4, "radius": 0.5**0.5, "angle": math.pi / 4}


def _lines(grid: Grid, points: Floats, labels: Any) -> Floats:
    """Return the ends of a graph's edges, or of the borders between a lattice's groups."""
    first, second = points[grid.edges.T]
    if grid.graph:
        return np.hstack([first, second])
    steps = second - first
    is_border = (np.diff(labels[grid.edges])[:, 0] != 0) & np.isclose(np.hypot(*steps.T), 1)
    across = steps[is_border, ::-1] * [1, -1] * (3**-0.5 if grid.lattice == "hex" else 1) / 2
    middles = (first + second)[is_border] / 2
    return np.hstack([middles - across, middles + across])


def _hovered(contents: Contents) -> dict[str, list[str]]:
    """Spell each cell's means in the described columns, and in those that vary most on the map."""
    som, tally = contents.som, contents.cells.tally
    spread = encoding_of(som).per_column(
        prototypes_of(som).codebook.var(axis=0) * prototypes_of(som).weights
    )
    ranked = [*range(len(spread), len(tally.columns)), *np.argsort(-spread, kind="stable").tolist()]
    shown = [number for number in ranked if tally.columns[number].features][:_HOVERED_COLUMNS]
    texts = {}
    for number in sorted(shown):
        column = tally.columns[number]
        variables = np.flatnonzero(tally.sources == number)
        means = tally.means[:, variables]
        if column.levels:
            texts[column.name] = [_commonest(column.levels, shares) for shares in means]
        else:
            texts[column.name] = [tally.spelled(int(variables[0]), mean) for mean in means[:, 0]]
    return texts


def _commonest(levels: tuple[str, ...], shares: Floats) -> str:
    if np.isnan(shares[0]):
        return "unknown"
    return f"{levels[shares.argmax()]} ({shares.max():.0%})" if shares.max() else "other levels"


def _sizes(contents: Contents) -> list[str]:
    """Say how many rows each unit's cell has."""
    labels = contents.cells.labels
    rows = np.bincount(labels, contents.cells.tally.rows)
    units = np.bincount(labels)
    texts = [
        f"{size:,.0f} in a cell of {count} units" if count > 1 else f"{size:,.0f}"
        for size, count in zip(rows.tolist(), units.tolist(), strict=True)
    ]
    return [texts[label] for label in labels]


def _segment_source(models: Any, ends: Floats) -> Any:
    return models.ColumnDataSource(dict(zip(("x0", "y0", "x1", "y1"), ends.T, strict=True)))


def map_item(contents: Contents) -> Any:
    """Return the figure in the JSON form that BokehJS embeds."""
    models = require("bokeh.models")
    grid = contents.som.grid
    labels = contents.segments.unit_labels
    points = _places(grid) * [1, -1]
    hovered = _hovered(contents)
    data = {
        "x": points[:, 0],
        "y": points[:, 1],
        "segment": labels.astype(np.int32),
        "value": labels.astype(float),
        "rows": _sizes(contents),
    }
    source = models.ColumnDataSource(
        data | {f"c{i}": cells for i, cells in enumerate(hovered.values())}, name="units"
    )
    mapper = models.LinearColorMapper(
        palette="Viridis256", nan_color="#e4e4e4", low=0, high=1, name="colors"
    )
    ranges = {name: models.DataRange1d(range_padding=0.03) for name in ("x_range", "y_range")}
    plot = models.Plot(
        match_aspect=True,
        sizing_mode="stretch_both",
        outline_line_color=None,
        min_border=2,
        name="plot",
        **ranges,
    )

    style = _cell(grid, points) | {
        "x": "x",
        "y": "y",
        "fill_color": {"field": "value", "transform": mapper},
    }
    cells = plot.add_glyph(
        source,
        models.Ngon(**style, line_color=style["fill_color"], line_width=0.5),
        nonselection_glyph=models.Ngon(**style, fill_alpha=0.22, line_alpha=0),
    )
    ends = {name: name for name in ("x0", "y0", "x1", "y1")}
    if not grid.graph and grid.n_units < _MOST_OUTLINED:
        outlines = _segment_source(models, _lines(grid, points, contents.cells.labels))
        plot.add_glyph(outlines, models.Segment(**ends, line_color="white", line_alpha=0.55))
    borders = _segment_source(models, _lines(grid, points, labels))
    width = 0.5 if grid.graph else 1.6
    plot.add_glyph(
        borders, models.Segment(**ends, line_color="#222", line_width=width, line_cap="round")
    )
    x, y = label_places(points, labels, np.arange(contents.segments.n_segments)).T
    names = models.ColumnDataSource({"x": x, "y": y, "text": list(map(str, range(len(x))))})
    plot.add_glyph(
        names, models.Scatter(x="x", y="y", size=19, fill_color="white", line_color="#222")
    )
    plot.add_glyph(
        names,
        models.Text(
            x="x", y="y", text="text", anchor="center", text_font_size="11px", text_color="#111"
        ),
    )

    tips = [
        ("unit", "$index"),
        ("segment", "@segment"),
        ("rows", "@rows"),
        ("color", "@value{%.4g}"),
    ]
    tips += [(name[:40], f"@c{i}") for i, name in enumerate(hovered)]
    hover = models.HoverTool(
        renderers=[cells], tooltips=tips, formatters={"@value": "printf"}, visible=False
    )
    lasso = models.LassoSelectTool(renderers=[cells], continuous=False)
    tap = models.TapTool(renderers=[cells], mode="replace", visible=False)
    plot.add_tools(hover, tap, lasso, models.PanTool(), models.WheelZoomTool(), models.ResetTool())
    plot.toolbar.update(logo=None, active_drag=lasso)
    plot.add_layout(
        models.ColorBar(color_mapper=mapper, height=10, padding=2, visible=False, name="bar"),
        "below",
    )
    return require("bokeh.embed").json_item(plot, "map")
