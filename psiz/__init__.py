"""Psychological embeddings from people's similarity judgments.

Names load on first use (see ``__init__.pyi``), so that ``import psiz`` stays quick.
"""

import lazy_loader

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
