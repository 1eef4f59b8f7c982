import re
from concurrent.futures import ThreadPoolExecutor
from html import unescape

import numpy as np
import pandas as pd
import pytest

from psiz.report import Page
from psiz.visualize import style

HOSTILE = '"><script>alert(1)</script>{{ 7 * 7 }}'


def test_text_stays_text_in_every_kind_of_block():
    page = Page(HOSTILE, HOSTILE)
    section = page.section(HOSTILE).details(HOSTILE)
    for add in (section.paragraph, section.note, section.code):
        add(HOSTILE)
    section.bullets([HOSTILE])
    section.key_figures({HOSTILE: HOSTILE})
    section.table(pd.DataFrame({HOSTILE: [HOSTILE]}, index=[HOSTILE]), HOSTILE, index=True)
    section.figure(style.new_axes((1, 1)), HOSTILE)
    section.download(HOSTILE, b"x", HOSTILE)
    html = page.render()
    assert "<script" not in html
    assert html.count("&lt;script&gt;alert(1)&lt;/script&gt;{{ 7 * 7 }}") == 19
    assert all(link.startswith(("data:", "#")) for link in re.findall('(?:src|href)="(.*?)"', html))


def test_a_table_formats_numbers_and_admits_to_being_cut():
    page = Page("t")
    frame = pd.DataFrame({"n": [1200, 2, 3], "x": [-1e-9, np.nan, 7.0], "ok": [True, False, True]})
    page.section("s").table(frame, max_rows=2)
    html = page.render()
    assert re.findall("<td[^>]*>(.*?)</td>", html) == ["1,200", "0.000", "yes", "2", "", "no"]
    assert "first 2 of 3 rows" in html


def test_pages_are_drawn_in_threads_without_pyplot():
    from matplotlib import pyplot

    def draw(_):
        page, ax = Page("t"), style.new_axes((2, 1))
        ax.plot([0, 1])
        page.section("s").figure(ax, "A line.")
        return page.render()

    before = pyplot.get_fignums()
    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(draw, range(3)))) == 1
    assert pyplot.get_fignums() == before


def test_save_refuses_to_overwrite(tmp_path):
    Page("é first").save(tmp_path / "r.html")
    with pytest.raises(FileExistsError):
        Page("second").save(tmp_path / "r.html")
    assert "é first" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_a_notebook_gets_the_whole_page_in_a_frame():
    page = Page(HOSTILE)
    (inside,) = re.findall('^<iframe [^>]*srcdoc="([^"<]*)"></iframe>$', page._repr_html_())
    assert unescape(inside) == page.render()
