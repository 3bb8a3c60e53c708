from fastsom.reading.numbers import Numbers
from fastsom.reading.options import Reading
from fastsom.reading.totals import summary_rows
from tests.reading.texts import cases, layout_of

ROWS = "A,1,10\nB,2,20\nC,4,30\nD,8,70\n"
FRACTIONS = "A,1.1,\nB,2.1,\nC,4.1,\nD,8.1,\n"


def summaries_of(rows, header="id,x,y"):
    layout = layout_of(f"{header}\n{rows}")
    numbers = Numbers(layout.cells, layout.lines, ",", Reading())
    return summary_rows(layout.cells, numbers.tentative())


@cases(
    ("rows", "expected"),
    {
        "a last total": (ROWS + "Gesamt,15,130", [4]),
        "a first total": ("Total,15,130\n" + ROWS, [0]),
        "a total without a name": (ROWS + ",15,130", [4]),
        "a total of half the columns": (ROWS + "Total,15,99", [4]),
        "a total of one column of three rows": ("A,1,5\nB,2,7\nTotal,3", [2]),
        "a total summed in another order": ("A,0.1,\nB,0.2,\nC,0.3,\nSum,0.599999999999990,", [3]),
        "a rounded mean": (ROWS + "Mean,3.8,", [4]),
        "a mean and a total": (ROWS + "Mean,3.75,32.5\nTotal,15,130", [4, 5]),
        "a total rounded to a whole number": (FRACTIONS + "Total,15,", [4]),
        "a total of rounded terms": (FRACTIONS + "Total,15.5,", [4]),
        "a named total of few values": ("A,1,5\nB,2,7\nTotal of both,3,12", [2]),
        "a named mean of few values": ("A,1,5\nB,3,7\nMean of both,2,6", [2]),
        "totals of groups": ("A,1,5\nB,2,7\nTotal N,3,12\nC,6,9\nD,1,1\nTotal S,7,10", [2, 5]),
        "an early subtotal": ("A,1,5\nB,2,7\nSubtotal,3,12\n" + ROWS, [2]),
        "a subtotal and a mean": ("A,1,5\nB,2,7\nSubtotal,3,12\nC,6,9\nMean,3,7", [2, 4]),
    },
)
def test_a_row_that_sums_up_the_others_is_found(rows, expected):
    assert summaries_of(rows) == (expected, [])


@cases(
    "rows",
    {
        "few values": "A,1,10\nB,2,20\nC,3,30",
        "one column": "A,1,\n" * 8 + "B,8,",
        "one column of two": ROWS + "E,15,99",
        "zeros after values that cancel": "A,1,2\nB,-1,-2\nC,3,4\nD,-3,-4\nE,0,0",
        "a copy of the only other values": "A,0,0\nB,5,7\nC,0,0\nD,0,0\nE,5,7",
        "a mean that is off by a digit": ROWS + "Mean,3.9,",
        "a single row": "A,1,10",
    },
)
def test_a_match_by_chance_is_no_total(rows):
    assert summaries_of(rows) == ([], [])


@cases(
    "row",
    {
        "other numbers": "Total,3,5",
        "off by one": "Total,16,131",
        "off by more than rounding": "Total,15.3,130.3",
        "no numbers": "Total,NA,NA",
    },
)
def test_a_last_row_that_is_only_named_a_total_is_doubtful(row):
    assert summaries_of(ROWS + row) == ([], [4])


def test_a_label_is_found_after_the_columns_of_numbers():
    assert summaries_of("5,1,2,A\n3,4,1,B\n9,9,9,Total", header="x,y,z,id") == ([], [2])


def test_a_total_without_a_name_may_have_a_mark_for_a_gap_in_its_place():
    assert summaries_of(ROWS + "NA,15,130,", header="id,x,y,note") == ([4], [])


def test_a_word_for_a_total_that_other_rows_have_too_is_an_answer():
    assert summaries_of("all,1,10\nsome,2,20\nnone,4,30\nall,7,60") == ([], [])
