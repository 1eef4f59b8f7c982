"""What the analysis of a study found."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from psiz.analysis.cross_validation import Advice
from psiz.preprocess import exclude_participants
from psiz.trials import Observations
from psiz.trials.parts import judged, part_names

if TYPE_CHECKING:
    from psiz.fitting.proxy import Proxy

MAX_RAW_STIMULI = 500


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
    unjudged : DataFrame
        With features: scores on the trials of stimuli that a refit placed from their features
        alone, for that `model`, the `features` themselves and `chance`.
    by_participant : bool
        Whether the folds held out whole participants, or single trials.
    dimensions
        For a sparse fit, the result of `read_dimensions`; otherwise None.
    groups, explanation, comparison, clusters
        The results of `compare_groups`, `explain`, `compare` and `cluster`, or None.
    skipped : list of str
        Why any of those that was asked for could not be made.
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
    groups: Any = field(default=None, kw_only=True)
    dimensions: Any = field(default=None, kw_only=True)
    unjudged: pd.DataFrame = field(default_factory=pd.DataFrame, kw_only=True)
    explanation: Any = field(default=None, kw_only=True)
    comparison: Any = field(default=None, kw_only=True)
    clusters: Any = field(default=None, kw_only=True)
    skipped: list[str] = field(default_factory=list, kw_only=True)

    @property
    def tabulated(self) -> dict[str, Observations]:
        """The fitted ratings, sorts and arrangements, by kind, if their raw tables are small."""
        excluded = self.participants.participant[self.participants.excluded]
        kept = exclude_participants(self.obs, excluded) if len(excluded) else self.obs
        return {
            name: judged(obs)
            for name, obs in zip(part_names(kept), kept, strict=True)
            if not obs.is_choice and obs.n_stimuli <= MAX_RAW_STIMULI
        }

    @property
    def interpretations(self) -> list[Any]:
        """Those of the results from `groups` to `clusters` that were made."""
        made = self.groups, self.dimensions, self.explanation, self.comparison, self.clusters
        return [each for each in made if each]
