"""One file for each kind of trial that can be read. Each defines a `KindReader` as `READER`."""

import importlib
import pkgutil
from functools import cache

from psiz.readers.layouts.layout import KindReader
from psiz.readers.options import Options
from psiz.trials import KINDS


@cache
def readers() -> dict[str, KindReader]:
    """By the name of their kind."""
    names = (module.name for module in pkgutil.iter_modules(__path__))
    found = [importlib.import_module(f"{__name__}.{name}").READER for name in names]
    by_kind = {reader.kind: reader for reader in found}
    return {kind: by_kind[kind] for kind in KINDS if kind in by_kind}


def implied_kind(options: Options) -> str | None:
    """`kind`, or the only kind to which another option applies."""
    implied = (kind for kind, reader in readers().items() if reader.is_implied(options))
    return options.kind or next(implied, None)
