import datetime
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastsom
from fastsom.cli.main import main

FRAME = pd.DataFrame({"größe": [1.5, 2.25, np.nan, 4.0, 8.5], "count": [1000.0, 2500, 300, 40, 5]})
EXPECTED = fastsom.train(FRAME, (2, 2), columns="auto")
CLEAN = "name,größe,count\na,1.5,1000\nb,2.25,2500\nc,,300\nd,4,40\ne,8.5,5\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.csv").write_text(CLEAN, encoding="utf-8")
    return tmp_path


def train(name="data.csv", *options):
    return main(["train", name, "-o", "map.npz", "--shape", "2x2", *options])


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CLEAN, []),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), []),
        (CLEAN.replace(",", "\t"), []),
        (CLEAN.replace(",", ", "), []),
        ("Measurements of 2026\n\n" + CLEAN.replace(",", ";"), []),
        ("Measurements of 2026,,\n,,\n" + CLEAN, []),
        (CLEAN.replace("\nc", "\n\n,,\nc") + ",,\n", []),
        (CLEAN.replace("c,,", "c,N/A,").replace("a,", "#a,"), []),
        (CLEAN.replace("c,,", "c,lost,"), ["--missing", "lost"]),
        (CLEAN.replace(",", ";").replace(".", ","), ["--decimal", ","]),
        (CLEAN.replace("1000", '"1,000"'), ["--thousands", ","]),
        (FRAME.to_csv(), []),
        (FRAME.to_csv(sep="\t", index_label=False), []),
        ("T, x\n" + CLEAN.replace(",", ";").replace(".", ","), []),
        (CLEAN.replace("count\n", "count\n,cm,pieces\n"), []),
        (CLEAN.replace("b,", '"b, with\na break",'), []),
        (CLEAN.replace("c,,", "c,-999.0,"), ["--missing", "-999"]),
        (CLEAN.replace("\nc", "\n   \nc").replace(",40", ",=40"), []),
        (CLEAN + "Total,16.25,3845\n", []),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_map(folder, text, options):
    (folder / "[saved].csv").write_bytes(text.encode())
    assert train("[saved].csv", *options) == 0
    som = fastsom.load("map.npz")
    assert som.feature_names == ("größe", "count")
    assert_allclose(som.codebook, EXPECTED.codebook)


def test_other_formats_give_the_same_map(folder):
    pl.DataFrame(FRAME.to_dict("list")).write_parquet("data.parquet")
    np.save("data.npy", FRAME.to_numpy())
    (folder / "data.dat").write_text(
        "2\n" + FRAME.to_csv(sep=" ", na_rep="x", header=False, index=False)
    )
    FRAME.to_csv("bare.csv", header=False, index=False)
    for name in ("data.parquet", "data.npy", "data.dat", "bare.csv"):
        assert train(name) == 0
        assert_allclose(fastsom.load("map.npz").codebook, EXPECTED.codebook)


def test_json_goes_to_stdout_and_the_rest_to_stderr(capsys):
    train("data.csv", "--json")
    out, err = capsys.readouterr()
    results = json.loads(out)
    assert (results["columns"], results["left_out"]) == (
        ["größe", "count"],
        {"name": "it holds text that seldom repeats"},
    )
    assert results["distortion"]["total"] == pytest.approx(fastsom.decompose(EXPECTED, FRAME).total)
    assert "Left out name" in err


def test_map_matches_columns_by_name_and_report_writes_a_page(folder):
    train()
    (folder / "new.csv").write_text(
        "count,extra,größe\n5,7,8.5\nNA,7,NA\n2500,7,2\n", encoding="utf-8"
    )
    assert main(["map", "map.npz", "new.csv", "-o", "units.csv"]) == 0
    written = pd.read_csv("units.csv")
    assert_array_equal(written["unit"], EXPECTED.bmus([[8.5, 5], [np.nan] * 2, [2, 2500]]))
    assert written["distance"].isna().tolist() == [False, True, False]
    assert main(["report", "map.npz", "data.csv", "-o", "report.html"]) == 0
    assert "<h2>Findings" in (folder / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        (CLEAN.replace(",", ";").replace(".", ","), ["--decimal", "."], "--decimal"),
        (CLEAN.replace("1000", '"1,5"'), ["--thousands", ","], "line 2 has '1,5'"),
        (CLEAN.replace("1000", "2020_01"), [], "line 2 has '2020_01'"),
        (CLEAN + "f,1,2\n" * 30_000 + "g,1,oops\n", [], "line 30007 has 'oops'"),
        (CLEAN.replace("40", "inf"), [], "inf at row 3, column 'count'"),
        ("a,b\n1,2\n3,4,5\n6,7\n", [], "line 3 has 3 cells"),
        ("a,b\nx,y\n", [], "no numeric column"),
        ("", [], "no rows"),
        ("land,2019,2020,2021\nx,1,5,2\n", [], "--header or --no-header"),
        (CLEAN, ["--columns", "size"], "unknown column 'size'"),
        (CLEAN, ["--columns", "name"], "holds text"),
        (CLEAN, ["--radius", "-1"], "radius"),
        (CLEAN, ["-o", "data.csv"], "is an input"),
        (CLEAN, ["--role", "size=number"], "unknown column 'size'"),
        (CLEAN, ["-o", "nowhere/map.npz"], "folder does not exist"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_gets_one_line_and_changes_nothing(folder, capsys, text, arguments, message):
    (folder / "data.csv").write_text(text, encoding="utf-8")
    assert train("data.csv", *arguments) == 1
    out, err = capsys.readouterr()
    assert out == ""
    assert message in err.splitlines()[-1]
    assert [file.read_text(encoding="utf-8") for file in folder.iterdir()] == [text]


def test_decimal_commas_in_every_cell_need_only_the_one_option(folder):
    FRAME.dropna().to_csv("data.csv", sep=";", decimal=",", index=False)
    assert train("data.csv", "--decimal", ",") == 0
    expected = fastsom.train(FRAME.dropna(), (2, 2), columns="auto")
    assert_allclose(fastsom.load("map.npz").codebook, expected.codebook)


def test_row_numbers_that_dask_stored_are_no_feature():
    FRAME.rename_axis("__null_dask_index__").reset_index().to_parquet("data.parquet")
    assert train("data.parquet") == 0
    assert fastsom.load("map.npz").feature_names == ("größe", "count")


def test_an_unrelated_file_is_never_replaced(folder, capsys):
    (folder / "other.csv").write_text("a,b\n1,2\n")
    assert [train(), train(), train("data.csv", "-o", "other.csv")] == [0, 0, 1]
    assert main(["map", "map.npz", "data.csv", "-o", "other.csv"]) == 1
    assert "is no output of this command" in capsys.readouterr().err
    assert (folder / "other.csv").read_text() == "a,b\n1,2\n"


def test_map_reads_as_train_did_and_writes_identifiers_as_text(folder):
    (folder / "data.csv").write_text("id;x;y\n007;1.200;1\n=1+1;950;-999\nc;2.500;5\n")
    assert train("data.csv", "--decimal", ",", "--missing", "-999") == 0
    assert main(["map", "map.npz", "data.csv", "-o", "units.csv"]) == 0
    written = pd.read_csv("units.csv", dtype={"id": str})
    assert list(written)[:6] == ["row", "unit", "grid_row", "grid_column", "distance", "id"]
    assert written["id"].tolist() == ["007", "'=1+1", "c"]
    rows = pd.DataFrame({"x": [1200, 950, 2500], "y": [1, np.nan, 5]})
    assert_allclose(written["distance"], fastsom.load("map.npz").nearest(rows)[1][:, 0])


def test_a_finding_calls_a_row_what_map_calls_it(capsys):
    X = np.random.default_rng(0).random((3000, 2))
    np.savetxt("data.csv", X, delimiter=",")
    train()
    X[15, 1] = 400
    np.savetxt("data.csv", X, delimiter=",")
    assert main(["report", "map.npz", "data.csv", "-o", "report.html"]) == 0
    assert "Row 16 " in capsys.readouterr().out
    main(["map", "map.npz", "data.csv", "-o", "units.csv"])
    assert pd.read_csv("units.csv", index_col="row")["distance"].idxmax() == 16


@pytest.mark.parametrize("later", ["y,x\n48.840,1\n2.5,7\n", "y;x\n48,840;1\n2,500;7\n"])
def test_what_train_was_told_does_not_spoil_a_file_of_another_kind(folder, later):
    (folder / "data.csv").write_text("T\nU\nx\ty\n1\t50,5\n7\t2,5\n3\t9,1\n")
    (folder / "later.csv").write_text(later)
    assert train("data.csv", "--skip", "2", "--decimal", ",") == 0
    assert main(["map", "map.npz", "later.csv", "-o", "units.csv"]) == 0
    expected = fastsom.load("map.npz").nearest([[1, 48.84], [7, 2.5]])[1][:, 0]
    assert_allclose(pd.read_csv("units.csv")["distance"], expected)


LONG_IDS = 2**62 + np.arange(60)


def test_a_code_for_gaps_leaves_long_identifiers_whole(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ids = np.where(np.arange(60) == 7, -999, LONG_IDS)
    values = np.column_stack([ids, np.arange(60) % 7, np.arange(60) % 11])
    pl.DataFrame(values, ["id", "a", "b"]).write_parquet("data.parquet")
    np.save("data.npy", values)
    for path, name in [("data.parquet", "id"), ("data.npy", "column0")]:
        options = ["--missing", "-999.0", "--role", f"{name}=identifier"]
        assert main(["train", path, "-o", "map.npz", *options]) == 0
        assert main(["map", "map.npz", path, "-o", "units.csv"]) == 0
        assert pl.read_csv("units.csv")[name].to_list() == [None if i < 0 else i for i in ids]


def test_map_carries_parquet_columns_of_any_type(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    others = {
        "tags": [[i, i + 1] for i in range(60)],
        "place": [{"x": i} for i in range(60)],
        "digest": [bytes([255, i]) for i in range(60)],
        "wait": [datetime.timedelta(days=i) for i in range(60)],
    }
    pl.DataFrame({"a": np.arange(60) % 7, **others}).write_parquet("data.parquet")
    assert main(["train", "data.parquet", "-o", "map.npz", "--role", "wait=identifier"]) == 0
    assert main(["map", "map.npz", "data.parquet", "-o", "units.csv"]) == 0
    assert pl.read_csv("units.csv")[list(others)].row(3) == tuple(
        str(c[3]) for c in others.values()
    )
