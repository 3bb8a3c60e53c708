import re
import shlex
import shutil
from pathlib import Path

import pytest

from fastsom.cli.main import main
from tests.cases import TABLES

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
    targets = re.findall(r"\]\(([^)#]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_shell_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("data.csv", "new.csv"):
        shutil.copy(TABLES / "customers.csv", name)
    commands = [
        line
        for page in PAGES
        for line in re.findall("^fastsom .* -o .*", page.read_text("utf-8"), re.M)
    ]
    assert [main(shlex.split(command)[1:]) for command in commands] == [0] * 7
