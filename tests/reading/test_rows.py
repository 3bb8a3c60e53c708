from fastsom.reading.rows import note


def test_a_note_names_runs_of_lines():
    assert note("blank", []) == []
    assert note("blank", [4]) == ["Passed over line 4: blank."]
    assert note("short", [1, 2, 3, 7], "On") == ["On lines 1-3, 7: short."]


def test_a_note_on_many_lines_counts_them():
    (text,) = note("blank", range(2, 4001, 2))
    assert text.endswith("38, 40 and others, 2,000 in all: blank.")
