import pytest

from tests.reading.texts import cases, records_of


@cases(
    ("rows", "expected"),
    {
        "a delimiter and a quote": ('"x, ""y""",1', [['x, "y"', "1"]]),
        "a ditto mark": ('1,"', [["1", '"']]),
        "inches": ('5",1', [['5"', "1"]]),
        "a quote that is never closed": ('"x,1\ny,2', [['"x', "1"], ["y", "2"]]),
        "a quote closed within a cell": ('"x,1\n5" y,2', [['"x', "1"], ['5" y', "2"]]),
        "a first cell of two lines": ('"x\ny",1', [["x\ny", "1"]]),
        "a last cell of two lines": ('1,"x\ny"', [["1", "x\ny"]]),
        "a cell that ends in a line break": ('1,"x\n"\n2,"y"', [["1", "x\n"], ["2", "y"]]),
    },
)
def test_a_quote_counts_only_around_a_whole_cell(rows, expected):
    assert records_of("a,b\n" + rows, delimiter=",").frame["cells"].to_list()[1:] == expected


def test_a_single_column_may_have_cells_of_two_lines():
    assert records_of('a\n"x\ny"').frame["cells"].to_list() == [["a"], ["x\ny"]]


def test_between_spaces_a_quote_ends_with_its_line():
    records = records_of('1   "x y"\n2 "z\n3 5"')
    assert records.frame["cells"].to_list() == [["1", "x y"], ["2", '"z'], ["3", '5"']]


def test_stray_quotes_do_not_swallow_rows():
    with pytest.raises(ValueError, match="line 2 opens a quote that line 3 closes"):
        records_of('a,b\n1,"x\n2,5"')


def test_quotes_hundreds_of_lines_apart_enclose_nothing():
    assert len(records_of('a,b\n"x\n' + "1,2\n" * 300 + '3,5"').frame) == 303
