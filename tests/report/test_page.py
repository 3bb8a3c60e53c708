"""What the page holds, and how it behaves in a real browser."""

import os
import re
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastsom
from fastsom import Grid
from tests.cases import TABLES, clusters, two_component_graph

HOSTILE = '</script><img src=x onerror="document.title=1">$$a$$ @x 日本語'
FRAME = pd.read_csv(TABLES / "customers.csv").rename(columns={"orders": HOSTILE})
FRAME["customer_id"] = ["=1+1", *(f"K-{each}" for each in FRAME["customer_id"][1:])]
BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
MODEL = "Bokeh.documents[0].get_model_by_name"


@pytest.fixture(scope="module")
def segments():
    return fastsom.segment(FRAME)


def test_without_rows_the_page_holds_no_identifier_and_names_no_row(segments):
    spoilt = FRAME.set_index(FRAME["customer_id"])
    spoilt.loc["K-100007", "days_since"] = 3.7e15
    assert any("K-100007" in each.message for each in fastsom.diagnose(segments.map, spoilt))
    html = fastsom.report(segments, spoilt).html
    assert not re.search(f"K-1000|{FRAME['phone'][5]}", html)
    assert "K-100007" in fastsom.report(segments, spoilt, rows=True).html


@pytest.fixture(scope="module")
def browser():
    if not BROWSER and not os.environ.get("CI"):
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=BROWSER, args=quiet)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a report. Afterwards, nothing was fetched and the console has no error."""
    page, trouble = browser.new_page(viewport={"width": 1366, "height": 768}), []
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on(
        "request",
        lambda sent: sent.url.startswith(("file:", "data:", "blob:")) or trouble.append(sent.url),
    )

    def open_page(*arguments, notebook=False, **options):
        if notebook:
            html = fastsom.report(*arguments, **options)._repr_html_()
            (tmp_path / "page.html").write_text(f'<meta charset="utf-8">{html}', encoding="utf-8")
        else:
            fastsom.report(*arguments, tmp_path / "page.html", **options)
        page.goto((tmp_path / "page.html").as_uri())
        page.frames[-1].wait_for_selector("body[data-ready]")
        return page

    yield open_page
    page.close()
    assert trouble == []


def shown(page):
    return page.evaluate(f"[...{MODEL}('units').data.value]")


def selected(page):
    return page.evaluate(f"[...{MODEL}('units').selected.indices]")


def save(page):
    with page.expect_download() as download:
        page.click("#save")
    return download.value.suggested_filename, pd.read_csv(download.value.path())


def place_of(page, unit):
    return page.evaluate(
        f"""unit => {{
            const view = Bokeh.index.get_one({MODEL}('plot')), data = {MODEL}('units').data;
            const box = view.el.getBoundingClientRect(), frame = view.frame;
            const x = frame.x_scale.compute(data.x[unit]), y = frame.y_scale.compute(data.y[unit]);
            return [box.x + x, box.y + y];
        }}""",
        unit,
    )


def test_the_map_shows_the_numbers_of_the_api(visit, segments):
    frame, som = FRAME.assign(visits=FRAME["age"] * 2), segments.map
    page = visit(segments, frame, rows=True, describe=["visits"])
    d, hits = fastsom.decompose(som, FRAME), som.voronoi(FRAME).hits
    assert page.inner_text("#verdict").startswith("This map is")
    assert_array_equal(shown(page), segments.unit_labels)
    revenue = som.feature_names.index("revenue")
    for view, typed, expected in [
        ("0", "", hits),
        ("1", "", fastsom.quality.u_matrix(som)),
        ("total", "", d.per_unit),
        ("term1", "reven", d.neighborhood_bias.per_unit_feature[:, revenue]),
        ("value", "revenue", fastsom.unit_means(som, FRAME, FRAME["revenue"])),
        ("value", "visits", fastsom.unit_means(som, FRAME, FRAME["age"] * 2)),
    ]:
        page.fill("#feature", typed)
        page.select_option("#view", view)
        assert_allclose(np.array(shown(page))[hits > 0], np.array(expected)[hits > 0], rtol=1e-5)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_segment_lights_its_units_and_shows_its_profile_and_rows(visit, segments):
    page, rows = visit(segments, FRAME, rows=True), segments.assign(FRAME)
    page.click(".segment >> nth=2")
    assert_array_equal(selected(page), np.flatnonzero(segments.unit_labels == 2))
    own = rows[rows["segment"] == 2]
    assert f"{len(own)} rows" in page.inner_text("#selected")
    assert page.inner_text("#profile .name >> nth=0") == "plan=pro"
    farthest = own["customer_id"][own["outlier_score"].idxmax()]
    assert page.inner_text("#table td >> nth=1") == farthest
    page.click("#clear")
    assert selected(page) == []


def test_units_can_be_clicked_lassoed_and_hovered_and_names_stay_text(visit, segments):
    page = visit(segments, FRAME, title=HOSTILE)
    x, y = place_of(page, 80)
    page.mouse.click(x, y)
    page.wait_for_function(f"() => {MODEL}('units').selected.indices.length")
    cell = selected(page)
    assert 80 in cell
    assert np.count_nonzero(segments.map.voronoi(FRAME).hits[cell] >= 5) == 1
    assert page.locator(".segment.lit").count() == 1
    page.mouse.move(x + 1, y)
    tooltip = page.locator(".bk-tooltip-content").first
    assert HOSTILE[:30] in tooltip.inner_text()
    assert (
        f"{FRAME['age'][np.isin(segments.map.bmus(FRAME), cell)].mean():.4g}"
        in tooltip.inner_text()
    )
    page.mouse.move(x - 45, y - 40)
    page.mouse.down()
    for corner in [(45, -40), (45, 40), (-45, 40), (-45, -35)]:
        page.mouse.move(x + corner[0], y + corner[1], steps=4)
    page.mouse.up()
    page.wait_for_function(f"() => {MODEL}('units').selected.indices.length > 4")
    assert {79, 80, 81} <= set(selected(page))
    assert page.title() == page.inner_text("h1") == HOSTILE
    assert page.locator("img").count() == 0


def test_a_row_can_be_found_and_saved_as_text(visit, segments):
    page = visit(segments, FRAME, rows=True)
    page.fill("#search", "=1+")
    saved = save(page)[1]
    assert saved["customer_id"].tolist() == ["'=1+1"]
    assert saved["unit"].tolist() == [segments.map.bmus(FRAME)[0]]


def test_a_click_on_a_unit_of_one_row_selects_its_whole_cell(visit, segments):
    page, winners = visit(segments, FRAME), segments.map.bmus(FRAME)
    page.mouse.click(*place_of(page, int(np.flatnonzero(np.bincount(winners) == 1)[0])))
    page.wait_for_function(f"() => {MODEL}('units').selected.indices.length > 1")
    count = np.isin(winners, selected(page)).sum()
    assert count >= 5
    assert f"Selected: {count} rows" in page.inner_text("#selected")
    assert "rows=True" in page.inner_text("#privacy")


def test_text_in_the_search_box_never_overrides_the_selection(visit, segments):
    page, labels = visit(segments, FRAME, rows=True), segments.predict(FRAME)
    stranger = FRAME["customer_id"][labels == 0].iloc[-1]
    for _ in range(2):
        page.fill("#search", stranger)
        page.click(".segment >> nth=3")
        assert set(save(page)[1]["customer_id"]) == set(FRAME["customer_id"][labels == 3])
    page.fill("#search", stranger)
    assert page.inner_text("#listed").startswith("0 of 0 shown. Outside the selection, 1 more")
    page.click("#clear")
    page.click("#table td >> nth=1")
    assert save(page)[1]["customer_id"].tolist() == [stranger]


def test_an_exact_match_comes_first_and_a_row_without_a_unit_is_found(visit, segments):
    frame = FRAME.assign(customer_id=np.arange(len(FRAME))[::-1]).astype({"newsletter": object})
    frame.loc[7, [column.name for column in segments.map.columns.used]] = None
    page = visit(segments, frame, rows=True)
    page.fill("#search", "12")
    assert save(page)[1]["row"][:2].tolist() == [len(FRAME) - 13, 12]
    page.fill("#search", str(len(FRAME) - 8))
    assert save(page)[1].loc[0, ["row", "unit", "segment"]].tolist() == [7, -1, -1]


def test_a_hundred_thousand_rows_are_all_saved(visit):
    frame = pd.DataFrame(clusters(100_000, 3), columns=list("abc"))
    found = fastsom.segment(frame, 2)
    page = visit(found, frame.assign(id=frame.index + 10**6), rows=True)
    page.click(".segment")
    name, saved = save(page)
    assert name == "rows.csv"
    assert_array_equal(np.sort(saved["id"]), np.flatnonzero(found.predict(frame) == 0) + 10**6)


def test_beyond_the_limit_the_list_and_the_file_say_so(visit, segments, monkeypatch):
    monkeypatch.setattr(sys.modules["fastsom.report.rows"], "MAX_ROWS", 1000)
    page = visit(segments, FRAME, rows=True)
    page.click(".segment")
    name, saved = save(page)
    count = np.count_nonzero(segments.predict(FRAME) == 0)
    note = f"Partial: the page holds only {len(saved)} of the {count:,} selected rows."
    assert note in page.inner_text("#listed")
    assert (name, set(saved["partial"])) == ("rows-partial.csv", {note})


def test_a_finding_lights_its_units(visit):
    X = np.random.default_rng(0).random((1500, 2))
    page = visit(fastsom.faults.swap(fastsom.train(X, (10, 8)), 9, 70), X)
    page.click(".finding")
    assert selected(page) == [9, 70]


@pytest.mark.parametrize(
    "grid",
    [Grid(1), Grid(60), Grid((3, 3, 3)), Grid((4, 4), "hex", "torus"), two_component_graph()],
    ids=repr,
)
def test_every_kind_of_grid_shows_in_a_notebook(visit, grid):
    X = clusters(500, 3)
    frame = visit(fastsom.train(X, grid), X, notebook=True).frames[-1]
    assert len(shown(frame)) == grid.n_units
