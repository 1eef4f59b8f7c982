import io

import matplotlib
import pytest

from psiz.visualize import style


@pytest.mark.parametrize("label", ["$x$", r"$\frac$", r"a\$b", "_hidden", "$"])
def test_labels_are_drawn_as_typed(label):
    ax = style.new_axes((2, 2))
    ax.plot([0], label=style.literal(label))
    ax.legend()
    svg = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg, format="svg")
    assert f"{label}</text>" in svg.getvalue()


def test_given_axes_are_used_and_new_ones_reach_pyplot():
    from matplotlib import pyplot

    ax = style.get_axes()
    assert pyplot.gca() is ax is style.get_axes(ax)
    pyplot.close(ax.figure)
