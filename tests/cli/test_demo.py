from fastsom.cli.main import main


def test_the_demo_finds_the_three_cultivars_and_writes_a_report(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["demo"]) == 0
    out = capsys.readouterr().out
    assert "3 segments" in out
    assert "E_nv  neighborhood variance" in out
    assert "Segment 2" in (tmp_path / "wine.html").read_text(encoding="utf-8")
