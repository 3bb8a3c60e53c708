from html.parser import HTMLParser

import numpy as np
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import fastsom
from fastsom import faults, plot

X = np.random.default_rng(0).random((1500, 2)) * [1, 1.5]
HOSTILE = '<script src="https://example.org/x.js"></script>$ größe'


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_a_report_is_one_offline_file_in_which_names_stay_text(tmp_path):
    som = faults.twist(fastsom.train(X, (10, 8), feature_names=[HOSTILE, "y"]), 4)
    fastsom.report(som, X, tmp_path / "report.html", title="<b>Mine</b>")
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert not page.tags & {"script", "b", "link"}
    assert [link[:22] for link in page.links] == ["data:image/png;base64,"] * 4
    assert (
        f"twisted between rows 3 and 4: beyond that seam it is mirrored, mainly in {HOSTILE}"
        in page.text
    )
    assert "quantization error" in page.text


def test_findings_are_marked_on_their_units():
    som = faults.swap(fastsom.train(X, (10, 8)), 9, 70)
    (marks,) = plot.findings(som, fastsom.diagnose(som, X), ax=Figure()).collections
    assert marks.get_label() == "misplaced"
    assert_allclose(marks.get_offsets(), [[1, 1], [6, 8]])
