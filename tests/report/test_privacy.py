"""What a page holds: sums over cells of five rows, and the columns that were asked for."""

import base64
import json
import re
from dataclasses import replace

import anndata
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_wine

import fastsom
from fastsom import Grid, Map
from fastsom.cli.main import main
from fastsom.model.map import encoding_of
from tests.cases import GRIDS, TABLES, clusters

CUSTOMERS = pd.read_csv(TABLES / "customers.csv")
NUMBERS = ["age", "orders", "revenue", "satisfaction"]
SECRETS = CUSTOMERS.assign(
    patient=[f"Name{i}" for i in CUSTOMERS.index],
    illness=np.where(CUSTOMERS.index % 3, "measles", "mumps"),
)


class Page:
    """A page, as someone who reads its source sees it."""

    def __init__(self, *arguments, html=None, **options):
        html = html or fastsom.report(*arguments, **options).html
        self.data = json.loads(re.search('id="data">(.*?)</script>', html, re.S)[1])
        self.text = html[: html.index("<script>")] + json.dumps(self.data)
        self.cells = np.array(self.data["cells"])
        self.values = pd.DataFrame(self.planes("values"), columns=self.data["values"]["names"])

    def planes(self, block):
        block = self.data[block] if isinstance(block, str) else block
        return np.frombuffer(base64.b64decode(block["data"]), "<f4").reshape(-1, len(self.cells)).T

    @property
    def terms(self):
        return [np.nan_to_num(self.planes(block)) for block in self.data["terms"]]


@pytest.fixture(scope="module")
def segments():
    return fastsom.segment(CUSTOMERS)


@pytest.fixture(scope="module")
def page(segments):
    return Page(segments, CUSTOMERS)


def test_every_plane_is_even_over_cells_of_five_rows(page, segments):
    winners = segments.map.bmus(CUSTOMERS)
    assert np.isin(np.bincount(winners), [1, 2, 3, 4]).sum() > 5
    assert np.bincount(page.cells[winners], minlength=page.cells.max() + 1).min() >= 5
    blocks = [*map(page.planes, ["views", "values", "scores", "counts"]), *page.terms]
    planes = pd.DataFrame(np.column_stack([*blocks, page.data["hits"], page.data["labels"]]))
    assert planes.groupby(page.cells).nunique(dropna=False).max().max() == 1


def test_a_cell_shows_the_means_that_pandas_gives(page, segments):
    by_cell = CUSTOMERS.groupby(page.cells[segments.map.bmus(CUSTOMERS)])
    shown = page.values.groupby(page.cells).first()
    assert_allclose(shown["orders"], by_cell["orders"].mean(), rtol=1e-6)
    assert_allclose(shown["newsletter=True"], by_cell["newsletter"].mean(), atol=1e-6)
    for line in "; ".join(segments.profile(CUSTOMERS)["set apart by"]).split("; "):
        assert f"<small>{line}</small>" in page.text


def test_the_terms_add_up_to_each_segments(page, segments):
    som, d = segments.map, fastsom.decompose(segments.map, CUSTOMERS)
    for shown, term in zip(page.terms, d.terms.values(), strict=True):
        sums = [
            pd.DataFrame(each).groupby(segments.unit_labels).sum()
            for each in (shown[:, :-1], encoding_of(som).per_column(term.per_unit_feature))
        ]
        assert_allclose(*sums, rtol=0.05, atol=1e-20)


def test_nothing_on_the_page_follows_the_prototypes():
    X = load_wine().data
    found = fastsom.segment(X)
    nudge = 1 + 1e-6 * np.random.default_rng(0).normal(size=found.map.codebook.shape)
    nudged = replace(found, map=replace(found.map, codebook=found.map.codebook * nudge))
    first, second = (Page(each, X).data for each in (found, nudged))
    assert first | {"figure": None} == second | {"figure": None}
    assert Page(found, X, rows=True).data["terms"] != Page(nudged, X, rows=True).data["terms"]


def test_a_map_whose_units_all_have_five_rows_shows_its_exact_terms():
    X = np.random.default_rng(0).random((3000, 2))
    som = fastsom.train(X, (6, 6))
    for shown, term in zip(
        Page(som, X).terms, fastsom.decompose(som, X).terms.values(), strict=True
    ):
        assert_allclose(shown[:, :-1], term.per_unit_feature, rtol=1e-6)


@pytest.mark.parametrize("is_trained", [True, False])
def test_a_mostly_empty_column_is_shown_by_five_of_its_values(is_trained):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(clusters(600, 3), columns=list("abc"))
    frame["salary"] = np.where(rng.random(600) < 0.12, rng.normal(50, 5, 600), np.nan)
    found = fastsom.segment(frame, columns={"salary": "number" if is_trained else "ignore"})
    page, winners = Page(found, frame, describe="salary"), found.map.bmus(frame)
    behind = (
        frame["salary"].groupby(page.values["salary"][winners].to_numpy()).agg(["count", "mean"])
    )
    assert len(behind) > 3
    assert behind["count"].min() >= 5
    assert_allclose(behind["mean"], behind.index, rtol=1e-6)
    # What is withheld does not follow from the mean of all rows either.
    is_shown = page.values["salary"][winners].notna().to_numpy()
    assert (frame["salary"].notna() & ~is_shown).any()
    weights, scores = page.planes("counts")[:, -1], page.planes("scores")[:, -1]
    assert weights.sum() == pytest.approx(frame["salary"][is_shown].count())
    assert weights @ scores == pytest.approx(0, abs=1e-4)
    sd = np.polyfit(scores[weights > 0], page.values["salary"][weights > 0], 1)[0]
    assert sd == pytest.approx(frame["salary"][is_shown].std(ddof=0), rel=1e-4)


def test_a_heavy_row_is_still_one_row_and_a_row_without_weight_is_none():
    X = clusters(400, 2)
    som, weights = fastsom.train(X, (12, 12)), np.tile([100, 0], 200)
    cells = Page(som, X, sample_weight=weights).cells
    assert np.bincount(cells[som.bmus(X[::2])], minlength=cells.max() + 1).min() >= 5


def test_a_segment_of_two_rows_is_counted_with_another(segments):
    labels = segments.predict(CUSTOMERS)
    frame = pd.concat([CUSTOMERS[labels != 3], CUSTOMERS[labels == 3][:2]])
    page = Page(segments, frame)
    assert "under 5 rows</span><small>Counted with segment" in page.text
    sizes = np.bincount(page.cells, page.data["sizes"])
    assert sizes.min().round() >= 5
    assert sizes.sum().round() == len(frame)
    with pytest.raises(ValueError, match="only 4 rows"):
        fastsom.report(segments, CUSTOMERS[:4])


def test_a_level_of_four_rows_is_not_named():
    frame = CUSTOMERS.assign(job=["bishop"] * 4 + ["judge"] * 5 + ["clerk"] * 2991)
    for roles, describe in [("auto", None), ({"job": "ignore"}, "job")]:
        found = fastsom.segment(frame, columns=roles)
        text = Page(found, frame, describe=describe).text
        assert "judge" in text
        assert "bishop" not in text
        assert "bishop" in Page(found, frame, describe=describe, rows=True).text


def test_the_data_variance_of_a_cell_is_that_of_all_its_rows():
    X = np.array([[0.0], [0.2], [1], [2], [3], [20], [21], [22], [23], [24]])
    som = Map(X[[0, *range(2, 10)]], 9, radius=0)
    page = Page(fastsom.segment(X, 1, som), X)
    shown = np.bincount(page.cells, page.terms[0][:, 0])
    variances = np.array([X[:5].var(), X[5:].var()])
    assert_allclose(shown / shown.sum(), variances / variances.sum(), rtol=1e-4)


def test_one_row_of_a_level_does_not_follow_from_the_other_level():
    frame = CUSTOMERS[NUMBERS].assign(positive=np.where(CUSTOMERS.index == 7, "yes", "no"))
    found = fastsom.segment(frame)
    page, unit = Page(found, frame), found.map.bmus(frame)[7]
    assert set(page.values["positive=no"].dropna()) == {1}
    assert not re.search(rf"positive=yes|unit {unit}\b", page.text)
    in_segment = found.unit_labels == found.unit_labels[unit]
    per_row = (page.terms[0][:, 4] / page.data["hits"])[in_segment]
    assert_allclose(per_row, per_row.mean(), rtol=0.25)


def test_a_finding_says_nothing_of_a_unit_of_one_row():
    X = np.random.default_rng(0).random((1500, 2))
    som = fastsom.faults.swap(fastsom.train(X, (10, 8)), 9, 70)
    assert "unit 9" in Page(som, X).text
    rows = np.flatnonzero(som.bmus(X) == 9)[1:]
    assert "unit 9" not in Page(som, np.delete(X, rows, axis=0)).text


def test_a_finding_shows_no_value_and_points_at_whole_cells(page, segments):
    assert "The value 999" in fastsom.diagnose(segments.map, CUSTOMERS)[0].message
    assert "999" not in re.search('class="finding">(.*?)</button>', page.text)[1]
    X = np.vstack([np.random.default_rng(0).random((500, 2)), [[0.5, 77.25]]])
    som = fastsom.train(X, (8, 8), radius=0.3)
    page = Page(som, X)
    assert "77.2" not in page.text
    units = next(units for units in page.data["findings"] if som.bmus(X)[-1] in units)
    assert np.isin(som.bmus(X), units).sum() >= 5


@pytest.mark.parametrize("rows", [False, True])
def test_ignored_and_unseen_columns_are_not_in_the_page(segments, rows):
    ignoring = fastsom.segment(SECRETS, columns={"patient": "ignore", "illness": "ignore"})
    for found in (segments, ignoring, fastsom.train(CUSTOMERS[NUMBERS], (5, 5))):
        assert not re.search(r"patient|Name\d|illness|mumps", Page(found, SECRETS, rows=rows).text)
        described = Page(found, SECRETS, rows=rows, describe=["illness", "patient"])
        assert "illness=mumps" in described.values
        assert ("Name7" in described.text) == rows


def test_an_anndatas_obs_come_in_on_request():
    cells = anndata.AnnData(clusters(3000, 4), SECRETS[["illness"]].rename(index=str))
    som = fastsom.train(cells, (5, 5))
    assert "mumps" not in Page(som, cells, rows=True).text
    assert "illness=mumps" in Page(som, cells, describe="illness").values
    with pytest.raises(ValueError, match="unknown column to describe 'age'"):
        fastsom.report(som, cells, describe="age")


def test_the_command_leaves_out_excluded_columns_and_spells_identifiers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SECRETS[:900].assign(customer_id=[f"{i:03}" for i in range(900)]).to_csv("d.csv", index=False)
    assert main(["train", "d.csv", "-o", "m.npz", "--exclude", "patient", "illness"]) == 0

    def written(*options):
        assert main(["report", "m.npz", "d.csv", "-o", "r.html", *options]) == 0
        return Page(html=(tmp_path / "r.html").read_text("utf-8"))

    for options in ([], ["--rows"]):
        assert not re.search(r"patient|Name\d|illness|mumps", written(*options).text)
    assert "007" in written("--rows").data["rows"]["cells"][1]
    assert "illness=mumps" in written("--describe", "illness").values


def test_the_real_identifier_is_listed_first():
    dates = {f"day{i}": CUSTOMERS["signup"] for i in range(3)}
    frame = pd.DataFrame(dates | {"zip": 1010 + CUSTOMERS.index % 70}).join(CUSTOMERS.iloc[:, ::-1])
    header = Page(fastsom.segment(frame), frame, rows=True).data["rows"]["header"]
    assert header == ["row", "customer_id", "phone", "postcode", "zip"]
    for columns in (None, "auto"):
        som = fastsom.train(frame[NUMBERS], (5, 5), columns=columns)
        assert Page(som, frame, rows=True).data["rows"]["header"] == ["row", "customer_id"]


def test_among_other_columns_only_the_keys_are_listed():
    rows, som = CUSTOMERS[NUMBERS], fastsom.train(CUSTOMERS[NUMBERS], (5, 5))

    def header(describe=None, **columns):
        page = Page(som, rows.assign(**columns), rows=True, describe=describe)
        return page.data["rows"]["header"][1:]

    assert header(zip=CUSTOMERS["postcode"], customer_id=rows.index // 3)[0] == "customer_id"
    assert header(n=rows.index, patient=SECRETS["patient"]) == ["n", "patient"]
    assert header(notes="seen by " + SECRETS["patient"], patient=SECRETS["patient"]) == ["patient"]
    accounts = np.random.default_rng(0).permutation(10**6)[: len(rows)]
    assert header(account=accounts) == []
    assert header(pd.Index(["account"]), account=accounts) == ["account"]


def test_the_index_of_a_dask_frame_names_its_rows(segments):
    frame = CUSTOMERS.set_index(SECRETS["patient"]).sort_index()
    lazy = Page(segments, dd.from_pandas(frame, npartitions=3), rows=True)
    assert lazy.data["rows"] == Page(segments, frame, rows=True).data["rows"]


@pytest.mark.parametrize("kind", [pl.from_pandas, lambda X: dd.from_pandas(X, npartitions=3)])
@pytest.mark.parametrize("rows", [False, True])
def test_any_kind_of_frame_gives_the_same_page(segments, kind, rows):
    expected, page = (
        Page(segments, X, rows=rows, describe="illness") for X in (SECRETS, kind(SECRETS))
    )
    assert_array_equal(page.cells, expected.cells)
    assert_allclose(page.values, expected.values, rtol=1e-6)
    assert page.data["rows"] == expected.data["rows"]


def test_sparse_and_mapped_arrays_give_the_same_page(tmp_path):
    X = clusters(300, 4).round()
    np.save(tmp_path / "X.npy", X)
    found = fastsom.segment(X, columns={0: "category"})
    for other in (sparse.csr_array(X), np.load(tmp_path / "X.npy", "r")):
        assert_allclose(Page(found, other).values, Page(found, X).values, rtol=1e-6)


@pytest.mark.parametrize("grid", [*GRIDS[3:9], *GRIDS[-6:], Grid((30, 30), "hex")], ids=repr)
def test_cells_have_five_rows_on_any_grid(grid):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(23, 2))
    som = Map(rng.normal(size=(grid.n_units, 2)), grid, neighborhood="bubble", metric="cosine")
    cells = Page(som, X).cells
    assert np.bincount(cells[som.bmus(X)], minlength=cells.max() + 1).min() >= 5
