"""What the analysis of a study found."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from psiz.analysis.cross_validation import Advice
from psiz.trials import Observations

if TYPE_CHECKING:
    from psiz.fitting.proxy import Proxy


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """A study's fit, its held-out scores and the checks on its participants.

    Attributes
    ----------
    emb : Proxy
        The fit of all the trials that were not excluded.
    scores : DataFrame
        For each kind of trial, the figures of `Proxy.evaluate` on held-out trials.
    repeats : DataFrame
        On trials that several people answered, the accuracy or RMSE of the `model`, of the other
        `people`'s answers and of `chance`. Empty if trials do not repeat.
    learning_curve : DataFrame
        Held-out `loss` after fitting a quarter, a half and all of the training trials.
    more_trials : (answer, reason)
        Whether more trials would help: "yes", "little" or "unclear".
    participants : DataFrame
        `psiz.preprocess.check_participants` for everyone, with `excluded` and the fit's estimates.
    by_participant : bool
        Whether the folds held out whole participants, or single trials.
    explanation, comparison, clusters
        The results of `explain`, `compare` and `cluster`, or None where none was made.
    skipped : list of str
        Why any of those three that was asked for could not be made.
    """

    title: str
    credit: str
    obs: list[Observations]  # as given, before any exclusion
    settings: dict[str, Any]
    emb: "Proxy"
    scores: pd.DataFrame
    repeats: pd.DataFrame
    learning_curve: pd.DataFrame
    more_trials: Advice
    participants: pd.DataFrame
    n_fold: int
    by_participant: bool
    explanation: Any = field(default=None, kw_only=True)
    comparison: Any = field(default=None, kw_only=True)
    clusters: Any = field(default=None, kw_only=True)
    skipped: list[str] = field(default_factory=list, kw_only=True)

    @property
    def interpretations(self) -> list[Any]:
        """Those of `explanation`, `comparison` and `clusters` that were made."""
        return [each for each in (self.explanation, self.comparison, self.clusters) if each]
