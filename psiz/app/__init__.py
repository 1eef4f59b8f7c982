"""The local app that ``psiz app`` opens. It needs the ``app`` extra."""

import lazy_loader

from psiz._internal import extras

extras.require("app", "psiz.app")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
