"""Predict something about readers from where they looked.

`read` makes a `Bag` of fixations, and `predict` tests what it says of a class or a rating.
Names load on first use (see ``__init__.pyi``).
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
