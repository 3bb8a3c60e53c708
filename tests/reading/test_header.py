import pytest

from tests.reading.texts import cases, layout_of

MEASURED = "0.9,0.2,0.4\n" * 9


@cases(
    ("text", "names"),
    {
        "text over numbers": ("x,7\n5,1\n3,4", "x 7"),
        "text over other text": ("q1,q2\nyes,no\nno,no", "q1 q2"),
        "R's, which ends before the numbers": ("team x\nAnn red 5\nBob blue 3", "column0 team x"),
        "names with colons": ("Name:,Age:\nAnn,5\nBob,3", "Name: Age:"),
        "text beside an empty column": ("q1,,q3\nyes,,no\nno,,no", "q1 column1 q3"),
        "years": ("2019,2020,2021\n" + MEASURED, "2019 2020 2021"),
        "pandas' beside an index": (",0,1\nA,0.5,0.1\nB,0.3,0.4", "column0 0 1"),
        "pandas' alone": ("0,1,2,3\n0.5,0.1,0.2,0.7", "0 1 2 3"),
    },
)
def test_a_header_is_known(text, names):
    assert layout_of(text).cells.columns == names.split()


@cases(
    "text",
    {
        "a gap": "NA,1\n5,1\n3,4",
        "text beside gaps": "Ann,red,NA\nBob,blue,3\nCy,red,4",
        "gaps, a cell short": "NA,NA,\n5,1,2\n3,4,7\n6,2,1",
        "years as in other rows": "1990,2004\n1985,1999\n1970,2001",
        "one year": "2019,Ann\n5,Bob\n3,Cy",
        "falling years": "2021,2019\n5,1\n3,4",
        "numbers too large for years": "3000,4000\n5,1\n3,4",
        "0 and 1": "0,1\n0.5,0.1\n0.3,0.4",
        "a first gap": ",5,1\nA,0.5,0.1\nB,0.3,0.4",
        "rising numbers that do not count": "1,2,5,9\n0.5,0.1,0.2,0.7",
        "whole numbers in uneven steps": "1,2,5\n" + MEASURED,
        "close numbers that fall": "404.5,402.5,400.5\n" + MEASURED,
        "two close numbers": "400.5,402.5\n" + "0.9,0.2\n" * 9,
        "close numbers as in other rows": "400.5,402.5,404.5\n" * 10,
        "close numbers over few rows": "400.5,402.5,404.5\n0.9,0.2,0.4",
        "decimal commas": "1,5;2,5;0,5\n" + "0,9;0,2;0,4\n" * 9,
    },
)
def test_a_first_row_of_data_is_kept(text):
    layout = layout_of(text)
    assert not layout.has_header
    assert layout.notes[0] == "Line 1 is data, not a header; if not, say --header."


@cases(
    "text",
    {
        "whole numbers in even steps": "10,20,30\n" + MEASURED,
        "wavelengths": "400.5,402.5,404.5\n" + MEASURED,
        "years over one row": "2019,2021\n5,1",
        "a count over whole numbers": "0,1,2,3\n5,1,2,7",
    },
)
def test_a_first_row_that_may_be_either_takes_an_option(text):
    with pytest.raises(ValueError, match="Say --header or --no-header"):
        layout_of(text)
    assert layout_of(text, header=True).lines[0] == 2
    assert layout_of(text, header=False).lines[0] == 1
