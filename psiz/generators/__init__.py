"""Choose the trials to show, at random or from what a fit still has to learn.

Names load on first use (see ``__init__.pyi``). TensorFlow is loaded only by a fit that you pass in.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
