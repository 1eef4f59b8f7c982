"""Read judgments from the files that people have."""

from psiz.readers.errors import AmbiguityError, MixedKindsError, ReadError
from psiz.readers.front import read
from psiz.readers.reading import Reading, ReadWarning

__all__ = ["AmbiguityError", "MixedKindsError", "ReadError", "ReadWarning", "Reading", "read"]
