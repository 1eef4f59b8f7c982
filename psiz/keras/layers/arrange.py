"""Arranging stimuli on a flat screen."""

from typing import Any

import numpy as np
from keras import ops

from psiz._internal import checks
from psiz.keras.backend import Tensor, register
from psiz.keras.constraints import GreaterThan
from psiz.keras.layers.behavior import Batch, Behavior, Config, pair_numbers
from psiz.trials import ArrangeObservations
from psiz.trials.pair_means import pair_entries

MAX_MULTIPLE = 4
PER_MULTIPLE = (0.04, 3, 30)  # the agreement, arrangements of a stimulus, and stimuli that it takes
STEEPNESS = 10.0  # of the concentration, in the log similarities' deviation; sets the map's unit
MIN_VARIANCE = 1e-6  # keeps the derivatives finite for someone who guesses
MIN_EXTENT = 1e-4  # of the widest direction's variance; less is rounding


@register
class ArrangeBehavior(Behavior):
    """The better closeness on the screen correlates with log similarity, the likelier.

    The density is that of a flat shape which is turned, zoomed and disturbed at random (the
    complex Watson distribution; Mardia & Dryden, 1999), relative to a guess's. So n stimuli count
    as 2n - 4 judgments. The correlation of the distances stands in for the Procrustes fit, which
    lets the map have any number of dimensions.

    Two weights are learned. A `precision` of 5 means a correlation of up to 1 - 1/5. `bend` curves
    the link to the screen, where careless placing lengthens the shortest distances most.

    Parameters
    ----------
    multiple : float
        What the 2n - 4 judgments are multiplied by, up to one less than the number of distances.
    """

    observations = ArrangeObservations

    def __init__(self, multiple: float = 1.0, fit_gain: bool = False, **kwargs: Any) -> None:
        super().__init__(fit_gain, **kwargs)
        self.multiple = checks.number("multiple", multiple, 1.0)
        self.precision = self.add_scalar("precision", None, 5.0, GreaterThan(0.0))
        self.bend = self.add_scalar("bend", None, 0.0, None)

    @classmethod
    def for_trials(
        cls, obs: Any, *, fit_gain: bool, n_person: int, variational: bool
    ) -> "ArrangeBehavior":
        """2n - 4 takes all that a screen cannot show for noise, and so prunes real dimensions.

        But a higher count lets the map copy noise, unless there are many stimuli, each in many
        arrangements that clearly agree.
        """
        pair, closeness = pair_entries(obs, lambda block: block.response["closeness"])[1:]
        pair = np.unique(pair, return_inverse=True)[1]
        count, total, squares = (np.bincount(pair, closeness**power) for power in range(3))
        n_product = max(np.sum(count * (count - 1)) / 2, 1)
        # The correlation of two arrangements, less three standard errors.
        agreement = np.sum(total**2 - squares) / 2 / n_product - 3 / n_product**0.5
        n_shown = len(np.unique(obs.stimulus_set[obs.is_present()]))
        support = np.array([agreement, obs.n_present.sum() / n_shown, n_shown]) / PER_MULTIPLE
        return cls(float(np.clip(round(support.min()), 1, MAX_MULTIPLE)), fit_gain)

    def call(self, log_s: Tensor, closeness: Tensor, share: Tensor, n_judgment: Tensor) -> Tensor:
        """(n_trial,) from (n_pair, n_trial) arrays, in which padding has a `share` of 0."""
        centred = log_s - ops.sum(share * log_s, axis=0)
        variance = ops.sum(share * centred * centred, axis=0) + MIN_VARIANCE
        felt = centred - ops.tanh(self.bend.value) * ops.sqrt(variance + centred * centred)
        felt = felt - ops.sum(share * felt, axis=0)
        spread = ops.sqrt(ops.sum(share * felt * felt, axis=0) + MIN_VARIANCE)
        r = ops.sum(share * felt * closeness, axis=0) / spread
        n_pair = 1.0 / ops.max(share, axis=0)
        half = ops.maximum(ops.minimum(self.multiple * n_judgment, n_pair - 1.0) / 2.0, 1.0)
        strength, miss = self._expectation(variance, half)
        # The normalizing constant is a Laplace approximation (Butler & Wood, 2002).
        width = (1.0 + half * ops.square(miss / (1.0 + half * (1.0 - miss)))) / (1.0 + half)
        log_prob = half * (strength * (r - 1.0 + miss) - ops.log(miss)) + ops.log(width) / 2.0
        return ops.sign(n_judgment) * log_prob

    def log_prob(self, log_s: Tensor, config: Config, batch: Batch) -> Tensor:
        return self.call(log_s, batch["closeness"], batch["share"], batch["n_judgment"])

    def padded_log_prob(self, log_s: Tensor, inputs: Batch) -> Tensor:
        pairs = {name: ops.transpose(inputs[name]) for name in ("closeness", "share")}
        return self.log_prob(log_s, (inputs["stimulus_set"].shape[1],), {**inputs, **pairs})

    def sample(self, log_s: Tensor, docket: Any, rng: np.random.Generator) -> dict[str, Any]:
        """View the set from a random direction, and place each stimulus with an error.

        A flat set keeps its shape. Of any other, a view shows all distances equally well on
        average. The result is zoomed to fill the unit circle.
        """
        n_column = docket.max_n_present
        distance = -ops.convert_to_numpy(log_s).T.astype(float)
        squared = distance[:, pair_numbers(self.observations, n_column)] ** 2
        centring = np.eye(n_column) - 1 / n_column
        extent, axes = np.linalg.eigh(-centring @ (squared * (1 - np.eye(n_column))) @ centring / 2)
        is_real = extent > MIN_EXTENT * extent[:, -1:]
        view = np.linalg.qr(rng.normal(size=(*extent.shape, 2)) * is_real[..., None])[0]
        seen = axes * np.sqrt(extent * is_real)[:, None] @ view
        seen /= seen.std(axis=(1, 2), keepdims=True) + 1e-30
        miss = self._expectation(
            distance.var(axis=1, dtype=np.float32) + MIN_VARIANCE, n_column - 2.0
        )[1]
        miss = np.minimum(ops.convert_to_numpy(miss), 1)[:, None, None]
        xy = centring @ (np.sqrt(1 - miss) * seen + np.sqrt(miss) * rng.normal(size=seen.shape))
        return {"xy": xy / np.linalg.norm(xy, axis=2).max(axis=1)[:, None, None]}

    def _expectation(self, variance: Tensor, half: Tensor) -> tuple[Tensor, Tensor]:
        """The concentration for each stimulus, and 1 less the correlation that it leads to.

        A set whose log similarities hardly vary is arranged by guessing.
        """
        strength = ops.rsqrt(1.0 / (STEEPNESS**2 * variance) + self.precision.value**-2.0)
        root = ops.sqrt(ops.square(strength - 1.0) + 4.0 * strength / (half + 1.0))
        return strength, 2.0 / (strength + 1.0 + root)
