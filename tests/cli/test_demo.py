import re

from fastsom.cli.main import main


def test_the_demo_decomposes_twists_and_mends(capsys):
    assert main(["demo"]) == 0
    printed = capsys.readouterr().out
    assert all(term in printed for term in ("E_qx", "E_nb", "E_nv", "100.0%"))
    assert "twisted between rows 5 and 6" in printed
    mended, sound = re.search(r"to (\d+)\. The sound map has (\d+)", printed).groups()
    assert mended == sound
