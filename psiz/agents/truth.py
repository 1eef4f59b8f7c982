"""Models whose map is known, to simulate from and to compare fits with."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from psiz._internal import checks
from psiz.catalog import Catalog
from psiz.fitting.observer import own_behavior
from psiz.generators.rows import uniform_rows
from psiz.models import Proxy  # first, since it imports Keras quietly

# isort: split
import keras

from psiz.keras import layers
from psiz.keras.layers.behavior import behavior_class
from psiz.keras.layers.variational import all_rows
from psiz.models.kinds import model_for
from psiz.trials import RatingScale
from psiz.trials.kinds import Kind

CONSISTENCY = 0.8
N_PROBE = 20_000  # random trials from which a map's typical values are taken
CLUSTER_SPREAD = 0.4  # against 1 between the clusters


def ground_truth(
    z: ArrayLike | Proxy,
    kind: str | Kind = "rank",
    *,
    labels: Iterable[str] | None = None,
    like: Proxy | None = None,
    kernel: layers.Kernel | None = None,
    attention: ArrayLike | None = None,
    scale: tuple[int, int] = (1, 7),
) -> Proxy:
    """Build a model from coordinates, in which similarity is ``exp(-distance)``.

    Parameters
    ----------
    z : (n_stimuli, n_dim) array, or a fit
        A fit gives its `z` and its labels, and serves as `like`.
    kind : "rank", "oddoneout", "rate", "sort", "arrange" or "quadruplet"
        The trials that the model can score. Agents answer any but ratings from any model.
    labels : list of str, optional
    like : Proxy, optional
        A fit whose kernel, attention, lapse rate and rating scale to take.
    kernel : Kernel, optional
        Another distance or similarity.
    attention : (n_group, n_dim) array, optional
        Each group's weights on the dimensions.
    scale : (low, high)
        The whole numbers that ratings take. A typical pair is rated in the middle.

    Examples
    --------
    >>> ground_truth([[0.0], [1.0]]).similarity_matrix().round(2)
    array([[1.  , 0.37],
           [0.37, 1.  ]], dtype=float32)
    """
    if isinstance(z, Proxy):
        z, like = z.z, z
        labels = like.labels if labels is None and like.catalog.has_labels else labels
    own, lapse = None, None
    if like is not None:
        like = like.clone()
        own, lapse = own_behavior(like, kind), like.model.lapse
        if kernel is None and attention is None and (tables := like.model.kernel.attention_layers):
            attention = keras.ops.convert_to_numpy(all_rows(tables["group"]))
        kernel = kernel or like.model.kernel
    points = checks.numbers("z", z).astype(np.float32)
    if points.ndim != 2 or len(points) < 2 or not points.size:
        raise ValueError(f"z must have shape (n_stimuli, n_dim); got {points.shape}.")
    stimuli = layers.Stimuli.blank(*points.shape, variational=False)
    stimuli.loc.assign(points)
    behavior, kernel = _behavior(kind, scale, own), _kernel(kernel, attention, points)
    model = model_for([behavior], stimuli=stimuli, kernel=kernel, lapse=lapse)
    truth = Proxy(model, None if labels is None else Catalog(labels=labels))
    if isinstance(behavior, layers.RateBehavior) and own is None:
        a, b = map(keras.ops.convert_to_tensor, points[_probes(len(points), 2)])
        behavior.typical.assign(np.median(model.kernel.log_similarity_between(a, b, None)))
    return truth


def random_coordinates(
    n_stimuli: int,
    n_dim: int,
    *,
    n_cluster: int = 0,
    consistency: float = CONSISTENCY,
    seed: Any = None,
) -> np.ndarray:
    """(n_stimuli, n_dim) points for `ground_truth`, uniform in a cube or in `n_cluster` clusters.

    They are spread so that, under ``exp(-distance)``, the nearer reference is chosen in a share
    `consistency` of random triplets.
    """
    shape = (
        checks.count("n_stimuli", n_stimuli, 3, checks.MAX_STIMULI),
        checks.count("n_dim", n_dim, 1, 256),
    )
    checks.number("consistency", consistency, 0.5, 1, strict=True)
    rng = np.random.default_rng(seed).spawn(2)[1]  # apart from a docket's and an agent's
    if checks.count("n_cluster", n_cluster, 0, n_stimuli):
        centres = rng.normal(size=(n_cluster, n_dim))
        z = centres[np.arange(n_stimuli) % n_cluster] + CLUSTER_SPREAD * rng.normal(size=shape)
    else:
        z = rng.uniform(-1, 1, shape)
    query, *references = z[_probes(n_stimuli, 3)]
    log_s = np.sort(-np.linalg.norm(references - query, axis=-1), axis=0)[::-1]
    choice = layers.RankBehavior()

    def excess(log_stretch: float) -> float:
        log_p = choice.call(keras.ops.convert_to_tensor(np.exp(log_stretch) * log_s, "float32"))
        return float(np.mean(np.exp(log_p))) - consistency

    return (z - z.mean(axis=0)) * np.exp(scipy.optimize.brentq(excess, -15, 20, xtol=1e-3))


def _probes(n_stimuli: int, width: int) -> np.ndarray:
    return uniform_rows(n_stimuli, N_PROBE, width, np.random.default_rng(0)).T


def _behavior(kind: str | Kind, scale: tuple[int, int], own: Any) -> layers.Behavior:
    if own is not None:
        return own.for_anyone()
    cls = behavior_class(kind)
    return cls(_rating_scale(scale)) if issubclass(cls, layers.RateBehavior) else cls()


def _rating_scale(scale: tuple[int, int]) -> RatingScale:
    ends = checks.integers("scale", scale, -checks.MAX_ID)
    if ends.shape != (2,) or not 0 < ends[1] - ends[0] <= 100:
        raise ValueError(f"scale must be (low, high), 1 to 100 apart; got {scale}.")
    low, high = ends.tolist()
    return RatingScale(float(low), float(high), high - low + 1)


def _kernel(
    given: layers.Kernel | None, attention: ArrayLike | None, points: np.ndarray
) -> layers.Kernel:
    if given is None:
        plain = layers.ExponentialSimilarity(gamma_initializer=0.0, beta_initializer=1.0)
        given = layers.Kernel(similarity=plain)
    if attention is None:
        return given
    w = checks.numbers("attention", attention)
    if w.ndim != 2 or w.shape[1] != points.shape[1]:
        raise ValueError(f"attention must have shape (n_group, {points.shape[1]}); got {w.shape}.")
    checks.require("attention", w, w >= 0, "not be negative")
    return layers.AttentionKernel.around(given, w)
