import sys

import pytest

from psiz._internal import extras


@pytest.mark.parametrize(
    ("extra", "module"), [("app", "shiny"), ("dask", "distributed"), ("jax", "jax")]
)
def test_the_advice_never_leads_to_the_published_psiz(monkeypatch, extra, module):
    extras.require(extra, "This")
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=rf'"\.\[{extra}\]".*pip install "{module}>=') as caught:
        extras.require(extra, "This")
    assert "psiz[" not in str(caught.value)
