"""Ready-made data sets: one simulated set that ships with psiz, and public ones to download."""

from psiz.datasets.loading import available, files, load
from psiz.datasets.registry import SIMULATED_COLORS

__all__ = ["SIMULATED_COLORS", "available", "files", "load"]
