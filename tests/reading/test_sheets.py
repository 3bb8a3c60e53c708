import re
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from numpy.testing import assert_array_equal

from fastsom.reading.options import Reading
from fastsom.reading.sheets import read
from tests.cases import TABLES, seeds

CLEAN = [[1200.5, 12, 3], [950.25, 7, 4], [310, 55, 9], [2875.75, 31, 2], [18.5, 2, 6]]


def sheet_of(path, **options):
    return read(Path(path), Reading(**options), lambda _: True, [])


def numbers(sheet, count):
    return sheet.table.values.to_native()[:, -count:].to_numpy()


@pytest.mark.parametrize(
    "name",
    [
        "clean.csv",
        "windows_semicolons.csv",
        "excel_unicode.txt",
        "currency.csv",
        "r_write_table.txt",
        "mixed_line_ends.csv",
        "title_row.xlsx",
        "title_and_footer.csv",
    ],
)
def test_a_file_as_people_save_it_holds_the_clean_table(name):
    sheet = sheet_of(TABLES / name)
    assert sheet.table.names[-4:] == ("firm", "revenue", "staff", "sites")
    assert sheet.spelling("firm")[:2].to_list() == ["O\u2019Neill Ltd", "Zürich Tools"]
    assert_array_equal(numbers(sheet, 3), CLEAN)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("savetxt_aligned.txt", CLEAN),
        ("real_total_last.csv", [*CLEAN[:2], *CLEAN[3:], CLEAN[2]]),
        ("year_header.csv", [[1.5, 2.5], [3.5, 4.5], [2, 1]]),
        ("doubled_tab.txt", [[1, 10, 100], [2, 20, 200], [3, 30, 300]]),
    ],
)
def test_no_row_or_column_is_lost_or_invented(name, expected):
    assert_array_equal(numbers(sheet_of(TABLES / name), len(expected[0])), expected)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("dot_thousands.csv", "'revenue'.*--decimal"),
        ("stray_quote.tsv", "line 2 opens a quote"),
        ("wide_tail.csv", "line 902 has 4 cells"),
        ("one_wide_row.csv", "line 101 has 4 cells"),
    ],
)
def test_what_is_unclear_is_refused_by_its_line(name, message):
    with pytest.raises(ValueError, match=message):
        sheet_of(TABLES / name)


@pytest.mark.parametrize(
    ("text", "tool"),
    [
        ("% 1\n% 3\n% 9\t1\t1\n% Key\ta\tb\n1\t0.5\t0.7\n", "ESOM"),
        ("a\tb\tc\nc\tc\td\n\t\tclass\n1.5\t2\tx\n3\t4\ty\n", "Orange"),
    ],
)
def test_other_tools_formats_are_refused_by_name(text, tool, tmp_path):
    (tmp_path / "file").write_text(text)
    with pytest.raises(ValueError, match=tool):
        sheet_of(tmp_path / "file")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("12%|7.5 %", [0.12, 0.075]),
        ("(1,200.50)|\u22123", [-1200.5, -3]),
        ("1 200,5 €|3,25 €", [1200.5, 3.25]),
        ("1.200.000|950", [1200000, 950]),
        ("0,125|1,250", [0.125, 1.25]),
    ],
)
def test_numbers_are_read_as_people_write_them(cells, expected, tmp_path):
    rows = "".join(f"{name};{cell}\n" for name, cell in zip("xy", cells.split("|"), strict=True))
    (tmp_path / "file").write_text("name;value\n" + rows, encoding="utf-8")
    assert numbers(sheet_of(tmp_path / "file"), 1).ravel().tolist() == expected


@given(seeds)
def test_every_line_is_used_or_noted_or_refused_by_number(tmp_path_factory, seed):
    rng = np.random.default_rng(seed)
    count, mark = rng.choice([6, 80, 6000]), rng.choice([",", ";", "\t"])
    values = np.column_stack([np.arange(count) + 0.5, rng.integers(100, size=(count, 3))])
    lines = [mark.join("abcd"), *(mark.join(map(str, row)) for row in values)]
    place, fault = (
        rng.integers(2, count + 1),
        rng.choice(["short", "long", "tail", "blank", "text"]),
    )
    if fault == "short":
        lines[place], values[place - 1, -1] = lines[place].rpartition(mark)[0], np.nan
    elif fault in ("long", "tail"):
        for i in range(place, count + 1 if fault == "tail" else place + 1):
            lines[i] += mark + "7"
    else:
        lines.insert(place, "" if fault == "blank" else "see below")
    path = tmp_path_factory.mktemp("lines") / "file"
    path.write_text("\n".join(lines))
    if fault in ("long", "tail", "text"):
        with pytest.raises(ValueError, match=f"line {place + 1} has"):
            sheet_of(path)
    else:
        sheet = sheet_of(path)
        assert_array_equal(numbers(sheet, 4), values)
        assert re.search(f"line {place + 1}:", sheet.notes[0])


ROWS = "id,a,b\nK1,1,10\nK2,2,20\nK3,4,30\nK4,8,70\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("price\n48,84\n62,3\n7\n", [48.84, 62.3, 7]),
        (
            ROWS.replace("K3", "Subtotal,3,30\nK3") + "Subtotal,12,100\nGrand Total,15,130\n",
            [10, 20, 30, 70],
        ),
        (ROWS + "Exported by Ann, 2024\n", [10, 20, 30, 70]),
        (ROWS + "\nRows,4\n", [10, 20, 30, 70]),
        ("Survey,Wave 3,\nq1,q2,q3\nyes,no,None\nno,no,-\n", ["None", "-"]),
        ("south,yes\nnorth,no\nsouth,yes\n", ["yes", "no", "yes"]),
    ],
)
def test_the_last_column_holds_the_data_and_nothing_else(text, expected, tmp_path):
    (tmp_path / "file").write_text(text)
    assert numbers(sheet_of(tmp_path / "file"), 1).ravel().tolist() == expected


def test_a_row_of_words_is_not_taken_for_units(tmp_path):
    (tmp_path / "file").write_text(ROWS.replace("1,10", "pending,pending"))
    with pytest.raises(ValueError, match="line 2 has 'pending'"):
        sheet_of(tmp_path / "file")


def test_a_long_sheet_of_text_is_no_cover_and_of_covers_the_longest_is_read(tmp_path):
    def sheet_read(n_rows, last):
        book = openpyxl.Workbook()
        for name, rows in {"answers": [["yes", "no"]] * n_rows, "more": [last] * 3}.items():
            sheet = book.create_sheet(name)
            for row in [["q1", "q2"], *rows]:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return sheet_of(tmp_path / "book.xlsx").notes[0]

    assert "the sheet 'answers'" in sheet_read(60, [1, 2])
    assert "the sheet 'answers'" in sheet_read(6, ["a", "b"])
