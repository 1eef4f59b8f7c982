"""Fit several times from different starts, and keep the best."""

from psiz.fitting.restarter import Restarter

__all__ = ["Restarter"]
