"""One description of a result, shown as text in a terminal and as HTML in a notebook."""

from abc import ABC, abstractmethod
from html import escape
from typing import Any, ClassVar

import pandas as pd

Overview = list[str | pd.DataFrame]  # lines of text, and tables whose index is not shown


class Displayed(ABC):
    """A result that says what it found in `_overview`."""

    _decimals: ClassVar[int] = 3

    def summary(self) -> str:
        """The outcome in a few lines."""
        return "\n".join(
            part if isinstance(part, str) else part.to_string(**self._table_style)
            for part in self._overview()
        )

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        parts = [
            f"<p>{escape(part)}</p>" if isinstance(part, str) else part.to_html(**self._table_style)
            for part in self._overview()
            if len(part)
        ]
        # The classes stop a notebook from typesetting labels that hold dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    @abstractmethod
    def _overview(self) -> Overview: ...

    @property
    def _table_style(self) -> dict[str, Any]:
        return {"index": False, "na_rep": "", "float_format": f"{{:.{self._decimals}f}}".format}
