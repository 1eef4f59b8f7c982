"""Dockets chosen from what a fit still has to learn."""

from typing import Any

import numpy as np
import pandas as pd

from psiz._internal import checks
from psiz.catalog import Catalog
from psiz.generators.rows import redraw_repeats
from psiz.generators.uniform import (
    RandomGenerator,
    RandomOddOneOut,
    RandomRank,
    Stimuli,
    scatter,
)

MAX_TRIALS = 200_000
MAX_ODD_PRESENT = 12
N_CANDIDATE = 90
RANDOM_SHARE = 0.05
POINT_ERROR = 0.25  # what a point estimate is taken to be off by, in units of the map's spread


class ActiveGenerator:
    """Improves on a random generator's trials. `ActiveRank` describes the arguments."""

    def __init__(
        self,
        random: RandomGenerator,
        n_candidate: int = N_CANDIDATE,
        random_share: float = RANDOM_SHARE,
    ) -> None:
        if random.example().abridged(1).outcome_orders() is None:
            raise ValueError(
                "Active selection is for trials whose outcomes can be listed, such as rank and "
                f"odd one out, not for {random.docket_class.kind} trials."
            )
        if isinstance(random, RandomOddOneOut):
            checks.count("n_present", random.width, 3, MAX_ODD_PRESENT)
        self.random, self.n_stimuli = random, random.n_stimuli
        self.n_candidate = checks.count("n_candidate", n_candidate, 1, 10_000)
        self.random_share = checks.number("random_share", random_share, 0, 1)

    def generate(
        self,
        n_trial: int,
        emb: Any = None,
        seed: Any = None,
        *,
        group_id: int | str = 0,
        features: Any = None,
    ) -> Any:
        """Choose the next `n_trial` trials, in random order.

        Parameters
        ----------
        emb : Proxy or a bare model, optional
            The fit so far. Without one, or while it shows no structure, the trials are balanced
            and random. Stimuli that it has not seen are shown first.
        group_id : int or label
            The group that will answer, where the fit has several.
        features : optional
            As in `psiz.fit`. They guide the first round, when there is no fit to go by.
        """
        checks.count("n_trial", n_trial, 0, MAX_TRIALS)
        rng = np.random.default_rng(seed)
        rows, catch = self.random.draw(n_trial, rng)
        labels = self.random.labels
        if emb is not None:
            from psiz.fitting.observer import as_proxy

            emb = as_proxy(emb)
            checks.has_distances(emb, "Active selection")
            labels, index = self._match(emb)
            self._choose(rows, emb, index, group_id, rng)
        elif features is not None:
            from psiz.generators.first_guess import first_guess

            catalog = Catalog(np.arange(self.n_stimuli), labels=labels)
            guess = first_guess(features, catalog, self.random.docket_class.family)
            self._choose(rows, guess, catalog.id(), 0, rng)
        rows = self.random.shuffled(rng.permutation(rows), rng)
        return self.random.as_docket(scatter(rows, catch, rng), labels)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.random.describe()})"

    def _match(self, emb: Any) -> tuple[Any, np.ndarray]:
        """The docket's labels, and each stimulus's index in the fit, or -1 if it is unseen."""
        labels, n_stimuli = self.random.labels, self.n_stimuli
        if labels is not None and emb.catalog.has_labels:
            index = pd.Index(emb.labels, dtype=object).get_indexer(pd.Index(labels, dtype=object))
            if (index < 0).all():
                raise ValueError(
                    f"The fit knows none of the stimuli {checks.listing(labels, 4)}. "
                    f"Its own are {checks.listing(emb.labels, 4)}."
                )
        elif n_stimuli == emb.n_stimuli or (
            n_stimuli > emb.n_stimuli and not emb.catalog.has_labels
        ):
            labels = emb.labels if emb.catalog.has_labels else labels
            index = np.where(np.arange(n_stimuli) < emb.n_stimuli, np.arange(n_stimuli), -1)
        else:
            raise ValueError(
                f"n_stimuli is {n_stimuli}, but the fit has {emb.n_stimuli}. To add or leave out "
                "stimuli, give labels to both the generator and the fit."
            )
        return labels, np.where(emb.component[index] >= 0, index, -1)

    def _choose(
        self, rows: np.ndarray, emb: Any, index: np.ndarray, group_id: Any, rng: np.random.Generator
    ) -> None:
        """Turn balanced rows into chosen ones, in place."""
        from psiz.fitting.observer import Observer
        from psiz.generators.batch_search import BatchSearch
        from psiz.generators.information import Information

        observer = Observer(emb, self.random.docket_class.family, group_id)
        is_seen, width = index >= 0, self.random.width
        is_free = _show_unseen(rows, is_seen, rng)
        if not (len(rows) and emb.has_structure and is_seen.any()):
            return
        loc, variance = _belief(observer.loc, observer.scale, index)
        n_random = int(self.random_share * len(rows))
        search = BatchSearch(
            Information(observer, self.random.example()), loc, variance, width, rng
        )
        search.expect(rows[:n_random])
        search.improve(rows[n_random:], is_free[n_random:], self.n_candidate)


class ActiveRank(ActiveGenerator):
    """Rank trials chosen to make the fitted similarities more accurate, as fast as possible.

    Parameters
    ----------
    n_stimuli : int, list of labels or Catalog
        Labels are matched with the fit's, so they may add stimuli or leave some out.
    n_reference, n_select, is_ranked, catch_rate : see `RandomRank`
    n_candidate : int
        The versions of each trial that are compared.
    random_share : float
        The share of trials left random, which link all parts of the map and keep it honest.

    Examples
    --------
    >>> ActiveRank(30, 8, 2, catch_rate=0.05)
    ActiveRank(30 stimuli, 8-rank-2, catch_rate=0.05)
    >>> ActiveRank(30, 8, 2).generate(20, None, seed=0)
    RankDocket(20 trials, 30 stimuli, 8-rank-2)
    """

    def __init__(
        self,
        n_stimuli: Stimuli,
        n_reference: int = 2,
        n_select: int = 1,
        *,
        is_ranked: bool = True,
        catch_rate: float = 0.0,
        n_candidate: int = N_CANDIDATE,
        random_share: float = RANDOM_SHARE,
    ) -> None:
        options: dict[str, Any] = {"is_ranked": is_ranked, "catch_rate": catch_rate}
        random = RandomRank(n_stimuli, n_reference, n_select, balanced=True, **options)
        super().__init__(random, n_candidate, random_share)


class ActiveOddOneOut(ActiveGenerator):
    """Odd-one-out trials of `n_present` stimuli, chosen as `ActiveRank` chooses."""

    def __init__(
        self,
        n_stimuli: Stimuli,
        n_present: int = 3,
        *,
        catch_rate: float = 0.0,
        n_candidate: int = N_CANDIDATE,
        random_share: float = RANDOM_SHARE,
    ) -> None:
        random = RandomOddOneOut(n_stimuli, n_present, balanced=True, catch_rate=catch_rate)
        super().__init__(random, n_candidate, random_share)


def _show_unseen(rows: np.ndarray, is_seen: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Deal the unseen stimuli into the rows, queries first. Return the cells left as they were."""
    unseen = rng.permutation(np.flatnonzero(~is_seen))[: rows.size]
    is_free = np.ones(rows.shape, bool)
    if unseen.size:
        column, row = np.divmod(np.arange(len(unseen)), len(rows))
        rows[row, column], is_free[row, column] = unseen, False
        redraw_repeats(rows, len(is_seen), rng)  # keeps the first copy, which is the one dealt
    return is_free


def _belief(loc: np.ndarray, scale: np.ndarray | None, index: np.ndarray) -> tuple[Any, Any]:
    """Means and variances for all the stimuli. An unseen one may be wherever the others are."""
    is_seen = index >= 0
    seen = loc[index[is_seen]]
    spread = seen.var(axis=0)
    error = POINT_ERROR**2 * spread.mean() if scale is None else scale[index[is_seen]] ** 2
    mean = np.tile(seen.mean(axis=0), (len(index), 1))
    variance = np.tile(spread + np.mean(error), (len(index), 1))
    mean[is_seen], variance[is_seen] = seen, error
    return mean, np.maximum(variance, 1e-12)
