import pytest

from tests.reading.texts import cases, layout_of


@cases(
    ("text", "expected"),
    {
        "a blank line": ("x,y\n5,1\n , \n3,4\n", "line 3: blank"),
        "a repeated header": ("x,y\n5,1\nx,y\n3,4", "line 3: the header again"),
        "a repeated header over text": (
            "q1,q2\n" + "yes,no\n" * 60 + "q1,q2\nno,no",
            "line 62: the header again",
        ),
        "known units": ("x,y\nkg,points\n5,1\n3,4", "line 2: the units"),
        "any units over numbers alone": ("id,x,y\n,points,stars\nA,5,1", "line 2: the units"),
        "units over some numbers": ("id,x,y,z\n,points,,stars\nA,5,1,2", "line 2: the units"),
    },
)
def test_a_line_that_is_no_data_is_named_in_a_note(text, expected):
    assert layout_of(text).notes == [f"Passed over {expected}."]


@cases(
    ("text", "options"),
    {
        "words in a table of numbers": ("x,y\npending,pending\n5,1\n3,4", {}),
        "a unit beside a number": ("x,y\nkg,1\n5,1\n3,4", {}),
        "gaps": ("id,x,y\nNA,NA,NA\nA,5,1\nB,3,4", {}),
        "a name like the first column's": ("x,y\nx,1\nz,4", {}),
        "units without a header": ("Results\nkg,kg\n5,1\n3,4", {"header": False}),
        "units without rows": ("5,1\nkg,kg", {"header": True}),
    },
)
def test_a_row_that_may_be_data_is_kept(text, options):
    assert layout_of(text, **options).lines[0] == 2


@cases(
    ("text", "notes"),
    {
        "NumPy's between spaces": ("# x y\n5 1\n3 4", []),
        "NumPy's between commas": ("# x,y\n5,1\n3,4", []),
        "under a title": ("# Results\n# x y\n5 1\n3 4", ["Passed over line 1: a title."]),
    },
)
def test_names_in_a_comment_are_the_header(text, notes):
    layout = layout_of(text)
    assert layout.cells.columns == ["x", "y"]
    assert layout.notes == notes


@cases(
    ("text", "options"),
    {
        "too few words": ("# Results\n5 1\n3 4", {}),
        "a comment at the end": ("5 1\n3 4\n# the end", {}),
        "a line that is no comment": ("Site:,,,North\n5,1,2\n3,4,1", {}),
        "--no-header": ("# x y\n5 1\n3 4", {"header": False}),
    },
)
def test_other_comments_are_no_header(text, options):
    assert not layout_of(text, **options).has_header


def test_a_name_stays_as_it_is_but_for_line_breaks():
    layout = layout_of(',two  spaces,"net\nweight"\nA,5,1\nB,3,4')
    assert layout.cells.columns == ["column0", "two  spaces", "net weight"]
    assert layout.unnamed == ["column0"]


@cases(
    ("text", "options", "message"),
    {
        "nothing": ("", {}, "the file has no rows"),
        "all lines skipped": ("x\n5", {"skip": 9}, "the file has no rows"),
        "a header alone": ("x,y\n", {}, "a header, but no rows"),
        "a label alone": ("Results:\n", {}, "a header, but no rows"),
        "a name twice": ("Results\nx,x\n5,1", {}, "two columns are named 'x' on line 2"),
    },
)
def test_what_is_no_table_is_refused(text, options, message):
    with pytest.raises(ValueError, match=message):
        layout_of(text, **options)


@cases(
    "text",
    {
        "text and gaps": ",,x,y\nAnn,red,NA,NA\nBob,blue,3,4\nCy,red,5,1",
        "words under a full header": "id,x,y,\nA,late,late,\nB,3,4,\nC,5,1,\nD,7,2,",
    },
)
def test_a_first_row_without_numbers_is_no_second_header(text):
    assert layout_of(text, header=True).lines[0] == 2
