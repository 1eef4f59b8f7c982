"""Keras models for each kind of trial, and the `Proxy` through which they are fitted and used."""

import lazy_loader

from psiz._internal.framework import import_quietly

import_quietly("keras")

from psiz.models.base import PsychologicalEmbedding  # noqa: E402
from psiz.models.kinds import Arrange, Joint, OddOneOut, Quadruplet, Rank, Rate, Sort  # noqa: E402

# These two live a layer up, in psiz.fitting, and are only named here.
__getattr__, _, _ = lazy_loader.attach("psiz", submod_attrs={"fitting": ["Proxy", "load_model"]})

__all__ = ["Joint", "OddOneOut", "PsychologicalEmbedding", "Rank", "Rate", "Sort"]
__all__ += ["Arrange", "Proxy", "Quadruplet", "load_model"]
