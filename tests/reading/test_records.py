import zipfile

import pytest

from fastsom.reading.options import Reading
from fastsom.reading.records import read_text
from fastsom.reading.workbooks import from_workbook
from tests.reading.texts import records_of

OFFICE = "urn:oasis:names:tc:opendocument:xmlns"


def workbook(path, **sheets):
    """Write an OpenDocument workbook whose sheets each hold a row of numbers."""
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'
    tables = "".join(
        f'<table:table table:name="{name}"><table:table-row>{"".join(map(cell.format, row))}'
        "</table:table-row></table:table>"
        for name, row in sheets.items()
    )
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f'<office:document-content xmlns:office="{OFFICE}:office:1.0" '
            f'xmlns:table="{OFFICE}:table:1.0"><office:body><office:spreadsheet>{tables}'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


def test_a_workbooks_numbers_are_spelled_so_that_they_read_one_way(tmp_path):
    path = workbook(tmp_path / "book.ods", only=[3, 1.5, 1.125, 6e23])
    records = from_workbook(path, Reading())
    assert records.frame["cells"].to_list() == [["3", "1.5", "1.125e0", "6e+23"]]
    assert records.notes == []


def test_the_sheet_is_the_one_named_or_the_first_with_cells(tmp_path):
    path = workbook(tmp_path / "book.ods", cover=[], spring=[1], autumn=[2])
    assert from_workbook(path, Reading()).sheets.startswith("Read the sheet 'spring' of ['cover'")
    assert from_workbook(path, Reading(sheet="autumn")).frame["cells"].to_list() == [["2"]]
    with pytest.raises(ValueError, match=r"its sheets are \['cover', 'spring', 'autumn'\]"):
        from_workbook(path, Reading(sheet="winter"))


def test_an_encoding_that_is_given_is_used(tmp_path):
    (tmp_path / "file").write_bytes("Москва".encode("cp1251"))
    assert read_text(tmp_path / "file", "cp1251") == "Москва"


def test_a_binary_file_is_refused():
    with pytest.raises(ValueError, match="not a text file"):
        records_of("a,b\n\0\1,2")


def test_any_line_end_ends_a_line():
    assert records_of("a\r1\r\n2\n3").frame["cells"].to_list() == [["a"], ["1"], ["2"], ["3"]]
