from tests.reading.texts import cases, layout_of


@cases(
    ("text", "lines"),
    {
        "a long title over few rows": ("Results of the trial\nx y\n1 5\n3 4", [3, 4]),
        "a rare wide line": ("# version 2 of 3\nid x\n" + "A 5\n" * 5, [3, 4, 5, 6, 7]),
        "a last column that is mostly empty": ("5,2,7\n3,4,7\n5,1,\n6,2,\n7,4,", [1, 2, 3, 4, 5]),
        "numbers among many gaps": ("x,y\n,kg\n5,NA\n3,NA\n2,4", [3, 4, 5]),
        "an empty column": ("5,,1\n3,,4", [1, 2]),
        "a comment with commas": ("x,y,z\n5,1,2\n# new batch, new day\n3,4,1", [2, 4]),
        "a comment of the table's width": ("x y z\n5 1 2\n# new batch\n3 4 1", [2, 4]),
        "a row numbered with #": ("x,y,z\n#1,5\n#2,4,1\n#3,4,2", [2, 3, 4]),
        "labeled lines": ("Site:,North,\nYear:,2024,\nid,x,y\nA,5,1\nB,3,4", [4, 5]),
        "a label over one column": ("Results:\nx\n5\n3", [3, 4]),
        "a last row of one number": ("x,y,z\n5,1,2\n3,4,1\n7", [2, 3, 4]),
        "a last row of one gap": ("x,y,z\n5,1,2\n3,4,1\nNA", [2, 3, 4]),
        "a title in a later cell": (",,Results,\nw,x,y,z\nA,B,C,D", [3]),
        "Excel's line for the delimiter": ("sep=;\nx;y\n5;1\n3;4", [3, 4]),
    },
)
def test_rows_of_data_are_told_from_remarks(text, lines):
    assert layout_of(text).lines.to_list() == lines
