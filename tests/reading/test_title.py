from tests.reading.texts import cases, layout_of

BODY = "id,x,y\nA,5,1\nB,3,4\nC,8,2"


@cases(
    ("text", "names"),
    {
        "a shorter line": ("Exported by Ann, 2024\n" + BODY, "id x y"),
        "a line above a blank one": ("All sites, by year, in kg\n\n" + BODY, "id x y"),
        "a short line with a number": ("Year,2024\nid,x,team\nA,5,red\nB,3,blue", "id x team"),
        "a line between spaces": ("Spring survey results\n" + BODY.replace(",", " "), "id x y"),
        "a padded line over text": ("Survey,Wave 3,\nq1,q2,q3\nyes,no,no", "q1 q2 q3"),
    },
)
def test_a_title_is_passed_over(text, names):
    layout = layout_of(text)
    assert layout.cells.columns == names.split()
    assert "Passed over line 1: a title." in layout.notes


@cases(
    ("text", "lines"),
    {
        "numbers over a row of gaps": ("5 1\nNA NA\n3 4", [1, 2, 3]),
        "numbers over a row of text": ("5 1\nno data\n3 4\n6 2", [1, 2, 3, 4]),
        "a header above a blank line": ("x,y\n\n5,1\n3,4", [3, 4]),
        "a header of text above a blank line": ("q1,q2\n\nyes,no\nno,no", [3, 4]),
        "R's header over text": ("q1\tq2\nAnn\tyes\tno\nBob\tno\tno", [2, 3]),
    },
)
def test_the_top_of_a_table_is_no_title(text, lines):
    assert layout_of(text).lines.to_list() == lines


def test_no_title_is_looked_for_below_skipped_lines():
    layout = layout_of("Results\nid,,\nA,5,1", skip=1, header=False)
    assert layout.lines.to_list() == [2, 3]
    assert layout.notes[0] == "Passed over line 1: skipped as asked."


@cases(
    ("top", "options"),
    {
        "one word": ("Results,,,,\n", {}),
        "two words above a blank line": ("Results,spring,,,\n\n", {}),
        "two words, and no header": ("Results,spring,,,\n", {"header": False}),
    },
)
def test_a_title_over_bare_data_is_no_header(top, options):
    layout = layout_of(top + "5,1,2,7,3\n3,4,1,1,9\n8,2,6,4,4", **options)
    assert not layout.has_header
    assert len(layout.cells) == 3
