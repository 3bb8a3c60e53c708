"""What a file's cells mean, given its other columns, its options and an earlier file."""

from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from fastsom.reading.options import Reading
from fastsom.reading.sheets import read
from tests.cases import TABLES
from tests.reading.texts import cases

AFTER_A_GERMAN_FILE = {"usual_decimal": ",", "usual_delimiter": ";"}
LONG = 10**18


@pytest.fixture
def sheet(tmp_path):
    def sheet(text, name="file", *, is_needed=True, as_text=(), **options):
        if text is not None:
            (tmp_path / name).write_text(text)
        return read(tmp_path / name, Reading(**options), lambda _: is_needed, as_text)

    return sheet


def column_x(sheet):
    return sheet.table.values.to_native()["x"].to_list()


@cases(
    ("text", "options", "expected"),
    {
        "points between commas": ("id,x\nA,1.200\nB,3.400", {}, [1.2, 3.4]),
        "a point in another column": ("x;y\n1.200;0.5\n3.400;7", {}, [1.2, 3.4]),
        "a point beside a currency": ("x;y\n$1,200;0.5\n$3,400;7", {}, [1200, 3400]),
        "a comma in another column": ("x;y\n1.200;0,5\n3.400;7", {}, [1200, 3400]),
        "a quoted comma": ('x,y\n1.200,"0,5"\n3.400,7', {}, [1200, 3400]),
        "a decimal comma as told": ("id,x\nA,1.200\nB,3.400", {"decimal": ","}, [1200, 3400]),
        "a decimal point as told": ("id;x\nA;1.200\nB;3.400", {"decimal": "."}, [1.2, 3.4]),
        "thousands as told": ("id,x\nA,1.200\nB,3.400", {"thousands": "."}, [1200, 3400]),
        "an earlier file": ("id;x\nA;1.200\nB;3.400", AFTER_A_GERMAN_FILE, [1200, 3400]),
        "one of another kind": ("id,x\nA,1.200\nB,3.400", AFTER_A_GERMAN_FILE, [1.2, 3.4]),
        "an earlier one with commas": (
            "id,x\nA,1.200\nB,3.400",
            {"usual_decimal": ",", "usual_delimiter": ","},
            [1200, 3400],
        ),
        "long codes": (f"x,y\n{LONG}1,1\n{LONG}2,5", {}, [f"{LONG}1", f"{LONG}2"]),
        "a word for a gap": ("x,y\n5,1\nlost,5\n3,2", {"missing": ("lost",)}, [5, None, 3]),
        "a code for a gap": ("x,y\n5,1\n-99.0,5\n3,2", {"missing": ("-99",)}, [5, None, 3]),
        "a word for a gap in text": ("x,y\nA,1\nlost,5", {"missing": ("lost",)}, ["A", None]),
        "a code among codes": (
            "x,y\n5,1\n-99.0,5",
            {"missing": ("-99",), "as_text": ["x"]},
            ["5", None],
        ),
        "percent in version 2": ("x,y\n12%,1\n7%,5", {"as_version_2": True}, [12, 7]),
        "levels in version 2": (
            "x,y\n1.10,1\n2.5,5",
            {"as_version_2": True, "as_text": ["x"]},
            [1.1, 2.5],
        ),
        "a word in a total": ("x,y,z\n1,5,2\n2,7,4\n4,1,1\nTotal,13,7", {}, [1, 2, 4]),
        "numbers with letters": ("x,y\n12,1\n14b,5\n7,2", {}, ["12", "14b", "7"]),
    },
)
def test_a_column_is_read_in_the_light_of_all_else(sheet, text, options, expected):
    assert column_x(sheet(text, **options)) == expected


def test_a_slip_is_refused_only_where_a_number_is_needed(sheet):
    rows = "".join(f"{number}.5,1\n" for number in range(40)) + "1O.5x,2\n3.5,1"
    with pytest.raises(ValueError, match="line 42 has"):
        sheet("x,y\n" + rows)
    assert column_x(sheet("x,y\n" + rows, is_needed=False))[40] == "1O.5x"
    assert column_x(sheet("x,y\n" + rows, as_text=["x"], as_version_2=True))[40] == "1O.5x"
    assert sheet("order_id,y\n" + rows).spelling("order_id")[40] == "1O.5x"


@cases(
    ("cells", "code", "expected"),
    {
        "long whole numbers": ([LONG, LONG + 1], str(LONG + 1), [LONG, None]),
        "decimals": ([Decimal("1.5"), Decimal("-9.0")], "-9", [Decimal("1.5"), None]),
        "text": (["A", "lost"], "lost", ["A", None]),
    },
)
def test_a_code_for_a_gap_is_found_in_parquet(sheet, tmp_path, cells, code, expected):
    pl.DataFrame({"x": cells}).write_parquet(tmp_path / "x.parquet")
    assert column_x(sheet(None, "x.parquet", missing=(code,))) == expected


def test_a_code_for_a_gap_is_found_in_an_array(sheet, tmp_path):
    np.save(tmp_path / "x.npy", [[LONG, LONG + 1]])
    table = sheet(None, "x.npy", missing=(str(LONG + 1),)).table
    assert table.names == ("column0", "column1")
    assert_array_equal(table.mask, [[False, True]])


def test_the_format_comes_from_the_option_or_else_from_the_file(sheet):
    assert sheet("2\n#n a b\n0.5 1\n3 x\n").table.names == ("a", "b")
    assert column_x(sheet("x,y\n5,1\n3,4", "file.dat", format="csv")) == [5, 3]


def test_the_sheet_that_was_read_is_named(sheet):
    path = TABLES / "cover_sheet.xlsx"
    assert "Read the sheet" in sheet(None, path).notes[0]
    with pytest.raises(ValueError, match=r"no rows. Read the sheet"):
        sheet(None, path, skip=10_000)
