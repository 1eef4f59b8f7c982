"""Check participants before trusting their answers. Nothing here drops anyone unasked."""

from psiz.preprocess.catch import (
    grade_catch_trials,
    identify_catch_trials,
    quality_control,
    remove_catch_trials,
)
from psiz.preprocess.folds import HeldOutFits, fit_folds
from psiz.preprocess.participants import check_participants, exclude_participants

__all__ = [
    "HeldOutFits",
    "check_participants",
    "exclude_participants",
    "fit_folds",
    "grade_catch_trials",
    "identify_catch_trials",
    "quality_control",
    "remove_catch_trials",
]
