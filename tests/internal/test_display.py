import pandas as pd

from psiz._internal.display import Displayed


class Found(Displayed):
    def _overview(self):
        return ["<b>one</b>", "", pd.DataFrame({"<i>": ["<u>"], "x": [1 / 3]})]


def test_text_and_html_say_the_same_and_labels_stay_text():
    assert repr(Found()).split() == ["<b>one</b>", "<i>", "x", "<u>", "0.333"]
    html = Found()._repr_html_()
    assert all(f"&lt;{tag}&gt;" in html and f"<{tag}>" not in html for tag in "biu")
    assert "<td>0.333</td>" in html
