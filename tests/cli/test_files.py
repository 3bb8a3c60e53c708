"""Tables as people save them, through the commands."""

import json
import re
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fastsom
from fastsom.cli.main import main
from tests.cases import TABLES


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def train(capsys):
    """Run ``train``, and return its JSON with what it told on standard error."""

    def run(path, *options):
        status = main(["train", str(path), "-o", "map.npz", "--json", *options])
        out, err = capsys.readouterr()
        return (json.loads(out) if status == 0 else {}) | {"told": err}

    return run


def mapped(path, *options):
    assert main(["map", "map.npz", str(path), "-o", "units.csv", *options]) == 0
    return pd.read_csv("units.csv")


def columns():
    return fastsom.load("map.npz").columns


def test_a_percentage_is_the_same_in_text_and_in_a_workbook(train):
    train(TABLES / "percent.csv")
    codebook = fastsom.load("map.npz").codebook
    pd.testing.assert_frame_equal(mapped(TABLES / "percent.csv"), mapped(TABLES / "percent.xlsx"))
    train(TABLES / "percent.xlsx")
    assert fastsom.load("map.npz").codebook.tolist() == codebook.tolist()


def test_detection_limits_are_numbers_with_a_note(train):
    result = train(TABLES / "detection_limits.csv", "--segments", "auto")
    assert len(result["segments"]) == 3
    assert "In Cu, a value such as <0.8 counts as half" in result["told"]


def test_durations_regions_and_day_first_dates_are_read(train):
    result = train(TABLES / "durations.csv", "--role", "joined=number", "--segments", "2")
    assert result["segments"][0]["set_apart_by"][0] == "time: 0:25:03 against 0:44:51"
    som = fastsom.load("map.npz").map
    assert "NA" in som.columns["region"].levels
    frame = pd.read_csv(TABLES / "durations.csv", keep_default_na=False)
    frame["joined"] = pd.to_datetime(frame["joined"], dayfirst=True)
    frame["time"] = pd.to_timedelta(frame["time"])
    assert_allclose(mapped(TABLES / "durations.csv")["distance"], som.assign(frame)["distance"])


@pytest.mark.parametrize(
    ("name", "n_rows", "some_columns"),
    [
        ("blank_header_cells.csv", 200, ["Age", "Pets owned", "Rank these"]),
        ("two_row_header.csv", 200, ["Rank these: Speed", "Pets owned: Dog"]),
        ("total_in_a_name.csv", 40, ["qty"]),
        ("cover_sheet.xlsx", 30, ["2018"]),
        ("merged_hidden_errors.xlsx", 40, ["shop", "margin"]),
    ],
)
def test_the_names_and_all_rows_are_kept(train, name, n_rows, some_columns):
    result = train(TABLES / name)
    assert result["rows"] == n_rows
    assert set(some_columns) <= set(result["columns"])


def test_a_merged_cell_counts_in_all_its_rows_and_an_error_is_a_gap(train):
    assert (
        "6, 19, 32: #DIV/0! counts as a gap" in train(TABLES / "merged_hidden_errors.xlsx")["told"]
    )
    assert (columns()["shop"].gap_share, columns()["margin"].gap_share) == (0, 3 / 40)


def test_merged_cells_are_found_in_a_table_that_starts_further_in(train):
    book = openpyxl.Workbook()
    rows = [("shop", "sales"), ("A", 1.5), (None, 2.5), ("B", 4.5), (None, 9.5), ("A", 3.5)]
    for row, cells in enumerate(rows, 3):
        for column, value in enumerate(cells, 2):
            book.active.cell(row, column, value)
    book.active.merge_cells("B4:B5")
    book.active.merge_cells("B6:B7")
    book.save("book.xlsx")
    train("book.xlsx")
    assert (columns()["shop"].levels, columns()["shop"].gap_share) == (("A", "B"), 0)


@pytest.mark.parametrize(
    "last",
    ["New York,,,", "Average Joe,2,99,99", "Big Corp,10,10,10", "x,,,"],
)
def test_a_real_last_row_is_no_total_and_no_footer(train, folder, last):
    rows = "".join(f"San {name},2,2,2\n" for name in ("Jose", "Juan", "Remo", "Luis", "Ramon"))
    (folder / "data.csv").write_text(f"name,a,b,c\n{rows}{last}\n")
    assert train("data.csv")["rows"] == 6


@pytest.mark.parametrize(
    ("first", "last"),
    [
        ("", "average,3,1\naverage,3,5\naverage,1,3\n"),
        ("Alpha,1,2\nBeta,2,3\nTotal Wine,3,5\n", ""),
        ("Alpha,1,2\nBeta,2,3\nTotal,3,77\n", ""),
    ],
)
def test_a_row_that_is_named_and_adds_up_by_chance_is_kept(train, folder, first, last):
    rows = first + "good,5,1\naverage,3,3\npoor,1,5\n" * 40 + last
    (folder / "data.csv").write_text("rating,a,b\n" + rows)
    assert train("data.csv")["rows"] == 123


def test_commas_in_a_cell_of_several_lines_make_no_rows(train, folder):
    (folder / "data.csv").write_text('x,note\n1.5,"one, two\nthree, four"\n2.5,five\n')
    assert train("data.csv")["rows"] == 2


def test_a_cover_may_have_a_number(train):
    book = openpyxl.Workbook()
    for row in [["Survey"], ["Version", 2], ["Contact", "us"]]:
        book.active.append(row)
    table = book.create_sheet("table")
    for row in [["x"], [1.5], [2.5]]:
        table.append(row)
    book.save("book.xlsx")
    assert train("book.xlsx")["columns"] == ["x"]


def test_parquet_keeps_the_order_of_levels(train):
    levels = "never", "some", "always"
    answers = pd.Categorical(["always", "never", "some", None] * 9, levels, ordered=True)
    pd.DataFrame({"answer": answers}).to_parquet("data.parquet", row_group_size=7)
    train("data.parquet")
    assert (columns()["answer"].role, columns()["answer"].levels) == ("ordered", levels)


def test_rows_of_few_ticks_are_neither_title_nor_footer(train, folder):
    rows = ["Cat,,,", ",Dog,Fish,Bird", "Cat,Dog,,Bird", ",,Gold fish,"] * 5
    (folder / "data.csv").write_text("\n".join(["a,b,c,d", *rows]))
    assert train("data.csv")["rows"] == 20


def test_one_stray_byte_spoils_no_other_cell(train):
    train(TABLES / "one_stray_byte.csv")
    assert columns()["city"].levels == ("Köln", "Wien", "Zürich")
    assert "line 122 " in train(TABLES / "one_stray_byte.csv", "--encoding", "utf-8")["told"]


@pytest.mark.parametrize(("encoding", "city"), [("cp1252", "Zürich"), ("cp1251", "Москва")])
def test_an_encoding_belongs_to_a_file(train, folder, encoding, city):
    text = "city,x\n" + f"{city},1.5\nWien,1.6\n" * 10
    (folder / "old.csv").write_text(text, encoding)
    (folder / "copy.csv").write_text(text, "utf-8")
    train("old.csv", "--encoding", encoding)
    expected = fastsom.load("map.npz").assign(pd.read_csv("copy.csv"))["distance"]
    for name in ("old.csv", "copy.csv"):
        assert_allclose(mapped(name)["distance"], expected)


def test_the_index_that_pandas_stored_is_an_identifier(train):
    frame = pd.DataFrame(
        {"x": np.arange(40) % 7 / 2}, pd.Index(np.arange(40) ** 2 % 31, name="well")
    )
    frame.to_parquet("data.parquet")
    assert train("data.parquet")["left_out"] == {"well": "it is the index"}
    assert mapped("data.parquet")["well"].tolist() == frame.index.tolist()


def test_roles_and_weights_can_be_given_by_name(train, folder):
    rows = "low,1.1,1,3\nhigh,1.10,0,1\nmid,1.1,1,0\nhigh,2,0,2\n" * 6
    (folder / "data.csv").write_text("level,item,churn,n\n" + rows)
    roles = "level=low<mid<high", "item=category", "churn=describe"
    result = train("data.csv", "--role", *roles, "--weight", "n", "--segments", "2")
    assert result["columns"] == ["level", "item"]
    assert sum(segment["size"] for segment in result["segments"]) == 36
    assert "churn" in str(result["segments"])
    assert fastsom.load("map.npz").map.columns["item"].levels == ("1.1", "1.10", "2")
    assert main(["report", "map.npz", "data.csv", "-o", "page.html", "--weight", "n"]) == 0
    assert re.search(r"churn: [\d.]+ against 0.5", (folder / "page.html").read_text("utf-8"))


def test_a_close_call_and_a_dead_sensor_are_told(train, folder, capsys):
    rows = [f"{i // 3},{i % 7}.5,{i % 5}.5\n" for i in range(60)]
    (folder / "data.csv").write_text("childid,x,y\n" + "".join(rows))
    assert "Close call: childid" in train("data.csv")["told"]
    (folder / "later.csv").write_text("childid,x,y\n1,2.5,\n2,3.5,NA\n")
    assert (mapped("later.csv")["unit"] >= 0).all()
    assert capsys.readouterr().err.count("Warning: column 'y' of X is wholly empty") == 1


@pytest.mark.parametrize("name", ["cells.fcs", "cells.lmd"])
def test_an_fcs_file_is_refused_by_name(train, folder, name):
    (folder / name).write_bytes(b"FCS3.1         256    4096")
    assert "is an FCS file; read it in Python with readfcs" in train(name)["told"]


CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (3 * 10**9, 3 * 10**9))
from fastsom.cli.main import main
sys.exit(main(["train", sys.argv[1], "-o", "map.npz"]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "row 1,048,576 and column 52, and the limit is"),
        (lambda: "a,b\n" + "1," * 50_000_000, "line 2 has 100,000,000 bytes; the limit is"),
        (lambda: "a,b\n" + "," * 15_000_000, "line 2 has more cells than the limit"),
        (lambda: ",".join(map("c{}".format, range(10**5))) + "\n1,2" * 5000, "holds only 10,000"),
    ],
    ids=["stray cell", "long line", "many cells", "short rows"],
)
def test_a_file_past_a_limit_is_refused_in_one_line(folder, text, message):
    path = folder / "data.csv" if text else TABLES / "stray_cell.xlsx"
    if text:
        path.write_text(text())
    done = subprocess.run([sys.executable, "-c", CAPPED, path], capture_output=True, check=False)
    (line,) = done.stderr.decode().splitlines()
    assert message in line
