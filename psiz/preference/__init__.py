"""Learn which objects are preferred, and why, from their features.

`read` or `Preferences` gathers the data, `experiment` learns and tests, and its `Result` holds the
`Model`. Names load on first use (see ``__init__.pyi``).
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
