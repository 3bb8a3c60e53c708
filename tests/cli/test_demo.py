from fastsom.cli.main import main


def test_the_demo_prints_a_decomposition(capsys):
    assert main(["demo"]) == 0
    printed = capsys.readouterr().out
    assert all(term in printed for term in ("E_qx", "E_nb", "E_nv", "100.0%"))
