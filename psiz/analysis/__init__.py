"""Statistics of a whole study, and of what its map means. `psiz.report` shows them."""

from typing import Any

import lazy_loader

_own, _, _own_names = lazy_loader.attach_stub(__name__, __file__)

# These return results that print and save, so they live in psiz.report and are only named here.
_shown, _, _shown_names = lazy_loader.attach(
    "psiz.report",
    submod_attrs={
        "clusters": ["cluster"],
        "comparison": ["compare"],
        "dimensions": ["read_dimensions"],
        "explanation": ["explain"],
        "groups": ["compare_groups"],
    },
)

__all__ = sorted([*_own_names, *_shown_names])


def __getattr__(name: str) -> Any:
    return (_shown if name in _shown_names else _own)(name)


def __dir__() -> list[str]:
    return __all__
