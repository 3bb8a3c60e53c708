from tests.reading.texts import cases, records_of


@cases(
    ("text", "expected"),
    {
        "semicolons beside decimal commas": ("Ann;north;1,5\nBob;south;2,5", ";"),
        "tabs beside decimal commas": ("Ann\tnorth\t1,5\nBob\tsouth\t2,5", "\t"),
        "bars beside decimal commas": ("Ann|north|1,5\nBob|south|2,5", "|"),
        "semicolons around empty cells": ("1,5;;;;;;;\n2,5;;;;;;;", ";"),
        "commas between addresses": ("12 Old Main Street,north\n7 Old Mill Lane,south", ","),
        "commas beside lists": ("Ann,a;b\nBob,a;b;c\nCy,a;b;c;d\nDi,a;b;c;d;e", ","),
        "commas between numbers": ("1,2,a;b\n3,4,c;d", ","),
        "commas under comments": ("# a; b\n# c; d\n# e; f\n# g; h\nx,y\n1,2", ","),
        "commas between blank lines": ("x,y\n\n\n\n1,2\n\n\n\n3,4", ","),
        "commas under a header with one": ("x,y\n1,2\n3,4", ","),
        "tabs that are often doubled": ("1\t5\n2\t\t6\n3\t7\n4\t\t8", "\t"),
        "spaces between numbers": ("x y\n1 2\n3 4", " "),
        "the preferred one of two": ("a;b|c\nd;e|f", ";"),
    },
)
def test_the_delimiter_is_found(text, expected):
    assert records_of(text).delimiter == expected


@cases(
    "text",
    {
        "words": "first name\nAnn Lee\nBob Ray",
        "words over a footer with a number": "first name\nAnn Lee\nBob Ray\nMade in the year 2024",
        "a rare comma": "city\nOslo\nBath, UK\nRome\nBern",
        "many decimal commas": "# in euros\nprice\n" + "48,84\n" * 5000 + "7,5",
    },
)
def test_one_column_stays_whole(text):
    assert records_of(text).frame["cells"].to_list() == [[line] for line in text.split("\n")]


def test_a_delimiter_that_is_given_is_used():
    assert records_of("a:b,c\n1:2,3", delimiter=":").frame["cells"][1].to_list() == ["1", "2,3"]
    assert records_of("a\tb\n1\t2", delimiter="\\t").delimiter == "\t"


def test_skipped_lines_have_no_say():
    assert records_of("1;2\n3;4\n5;6\nx,y\n1,2", skip=3).delimiter == ","
