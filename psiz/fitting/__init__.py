"""Fitting: `psiz.fit`, the `Proxy` that it returns, and the stages behind both."""

import lazy_loader

from psiz._internal.framework import import_quietly

import_quietly("keras")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
