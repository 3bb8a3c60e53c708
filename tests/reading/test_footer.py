import pytest

from tests.reading.texts import cases, layout_of

NAMED = "id,w,x,y\n" + "A,5,1,2\n" * 6
NUMBERS = "w,x,y\n" + "5,1,2\n" * 6
SPACED = NUMBERS.replace(",", " ")


@cases(
    "text",
    {
        "words": NAMED + "All rights reserved",
        "two cells of text": NAMED + "Source,survey",
        "one word under numbers": NUMBERS + "Confidential",
        "a label and a year": NAMED + "Source: survey,2024",
        "a sentence and a year": NAMED + "Made by Ann,2024",
        "a padded sentence": NAMED + "All rights are reserved,,,",
        "a padded label": NAMED + "Notes:,,,",
        "a padded footnote": NAMED + "*provisional,,,",
        "padded words under numbers": NAMED + ",,see above,",
        "two short words": NAMED + "End table",
        "words between spaces": SPACED + "Made by Ann in spring",
    },
)
def test_a_last_line_of_prose_is_a_footer(text):
    assert layout_of(text).notes == ["Passed over line 8: a footer."]


@cases(
    "row",
    {
        "a name alone": "B",
        "a longer name and gaps": "New York,,,",
        "a short row": "B,5",
        "a short row with a longer name": "New York,5",
        "a short row of text": "New York,north,east",
        "a full row with a label": "Site: north,5,1,2",
    },
)
def test_a_last_row_of_data_is_kept(row):
    assert layout_of(NAMED + row).lines[-1] == 8


@pytest.mark.parametrize("n_rows", [6, 60])
def test_short_lines_below_a_blank_one_are_a_footer(n_rows):
    layout = layout_of("id,x,y\n" + "A,5,1\n" * n_rows + "\nRows,6\nColumns,3")
    assert layout.lines[-1] == n_rows + 1


def test_a_blank_line_sets_no_full_row_apart():
    assert layout_of(NAMED + "\nB,5,1,2").lines[-1] == 9


def test_blank_lines_between_all_rows_set_nothing_apart():
    assert len(layout_of("id,x,y\n\n" + "A,5,1\n\n" * 60 + "B,5").cells) == 61


def test_between_spaces_a_full_last_row_is_kept_and_a_short_one_refused():
    assert layout_of(NAMED.replace(",", " ")).lines[-1] == 7
    with pytest.raises(ValueError, match="line 8 has 2 cells"):
        layout_of(SPACED + "5 1")


def test_a_last_row_of_one_recurring_answer_is_kept():
    ticks = "q1,q2,q3,q4\n" + "I agree,I agree,I agree,I agree\n" * 6
    assert layout_of(ticks + "I agree").lines[-1] == 8
    assert layout_of(ticks + ",I agree").lines[-1] == 8
    assert layout_of(ticks + "Our survey").lines[-1] == 7
