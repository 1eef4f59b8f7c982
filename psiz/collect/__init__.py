"""Collect judgments online: set a study up, serve it, or export it for jsPsych.

Names load on first use (see ``__init__.pyi``), and only `serve` needs the ``collect`` extra.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
