"""Read judgments from the files that people have.

Names load on first use, so that the commands can list the `options` without NumPy.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
