import pytest

from tests.reading.texts import cases, layout_of


@cases(
    ("text", "line"),
    {
        "first cells that repeat": ("x,y\nA,5,1\nA,3,4", 2),
        "first cells that are measured": ("x,y\n0.5,5,1\n0.7,3,4", 2),
        "some rows that fit": ("x,y\nA,5\nB,3,4\nC,2,1", 3),
        "rows two cells longer": ("x,y,z\nA,5,1,2,9\nB,3,4,1,9", 2),
        "doubled commas": ("x,y\n5,1\n3,,4", 3),
        "doubled tabs and a cell more": ("x\ty\n5\t1\n3\t\t4\t7", 3),
        "rows longer than the first": ("5,1\n3,4,1\n6,2,7", 2),
        "a first row longer than most": ("5,1,7\n3,4\n6,2", 1),
        "a short row between spaces": ("x y z\n5 1 2\n3 4\n6 2 7", 3),
    },
)
def test_a_row_that_does_not_fit_is_refused(text, line):
    with pytest.raises(ValueError, match=f"line {line} has"):
        layout_of(text)


def test_the_whole_part_of_a_number_is_no_row_name():
    with pytest.raises(ValueError, match="line 2 has 2 cells"):
        layout_of("price\n48,84\n62,3", delimiter=",", skip=0)


@cases(
    ("text", "names"),
    {
        "one column between tabs": ("x\n1\t5\n2\t3", "column0 x"),
        "two columns between commas": ("x,y\nA,5,1\nB,3,4", "column0 x y"),
    },
)
def test_row_names_get_a_column(text, names):
    assert layout_of(text, skip=0).cells.columns == names.split()


def test_a_column_of_distinct_numbers_gets_no_header():
    assert not layout_of("5\n3\n8").has_header


def test_a_short_row_ends_in_gaps_and_empty_cells_beyond_the_table_are_nothing():
    layout = layout_of("x,y,z\n5,1\n3,4,1,,\n6,2,7")
    assert layout.cells["z"].to_list() == [None, "1", "7"]
    assert layout.notes == ["On line 2: the last cells are missing."]


def test_a_delimiter_at_the_end_of_each_line_makes_no_column():
    assert layout_of("5,1,\n3,4,").cells.width == 2
