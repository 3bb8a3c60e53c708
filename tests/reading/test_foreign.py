from tests.reading.texts import cases, layout_of


@cases(
    ("text", "lines"),
    {
        "grades in a table of text": ("q1\tq2\nc\td\na\tb", [2, 3]),
        "grades beside numbers": ("q1\tq2\tx\nc\td\t5\na\tb\t3", [2, 3]),
        "seconds between commas": ("start,end\ns,s\n5,1\n3,4", [3, 4]),
        "seconds of one column": ("time\ns\n5\n3", [3, 4]),
        "seconds among other units": ("a\tb\tc\td\ns\ts\tkg\tkg\n5\t1\t2\t7", [3]),
        "a single row": ("5\t1", [1]),
    },
)
def test_a_table_with_the_letters_of_orange_types_is_read(text, lines):
    assert layout_of(text).lines.to_list() == lines


def test_a_table_with_some_lines_that_start_with_percent_is_read():
    layout = layout_of("% of,x\n" + "A,5\n" * 7 + "% fat,3\n% salt,1\n% water,2")
    assert len(layout.cells) == 10
