"""Slow, obvious NumPy versions of the formulas, and observers simulated with them."""

from itertools import combinations, permutations

import numpy as np
from scipy.spatial.distance import pdist, squareform
from scipy.special import expit, hyp1f1

from psiz import trials

SIMILARITY = {
    "exponential": lambda d, beta, tau, gamma: np.exp(-beta * d**tau) + gamma,
    "heavy_tailed": lambda d, tau, kappa, alpha: (kappa + d**tau) ** -alpha,
    "students_t": lambda d, tau, alpha: (1 + d**tau / alpha) ** (-(alpha + 1) / 2),
    "inverse": lambda d, tau, mu: 1 / (d**tau + mu),
}


def distances(z, rho=2.0, w=1.0):
    z = np.asarray(z, float)
    return (np.asarray(w) * np.abs(z[:, None] - z) ** rho).sum(axis=-1) ** (1 / rho)


def rank_probability(s, row, n_select, is_ranked=True):
    query, *references = (i for i in row if i >= 0)
    chosen, others = references[:n_select], references[n_select:]
    total = 0.0
    for order in [chosen] if is_ranked else permutations(chosen):
        left = s[query, [*order, *others]]
        total += np.prod([left[i] / left[i:].sum() for i in range(n_select)])
    return total


def odd_one_out_probability(s, row):
    row = [i for i in row if i >= 0]
    cohesion = [
        np.prod([s[a, b] for a, b in combinations(row[:odd] + row[odd + 1 :], 2)])
        for odd in range(len(row))
    ]
    return cohesion[-1] / sum(cohesion)


def sort_log_score(s, row, pile):
    cards = {card: p for card, p in zip(row, pile, strict=True) if card >= 0}
    pairs = list(combinations(cards, 2))
    rivals = sum(s[a, b] for a, b in pairs if cards[a] != cards[b]) * 2 / np.ceil(len(cards) / 2)
    won = [s[a, b] / (s[a, b] + rivals) for a, b in pairs if cards[a] == cards[b]]
    return (len(cards) - 2) * np.mean(np.log(won)) if won else 0.0


def arrangement_log_ratio(log_s, xy, precision):
    """The complex Watson density over the uniform one, with its exact normalizing constant."""
    r, n = np.corrcoef(log_s, -pdist(xy))[0, 1], len(xy)
    kappa = (n - 1) / np.hypot(1 / (10 * np.std(log_s)), 1 / precision)
    return kappa * (r + (1 - r) / (n - 1)) - np.log(hyp1f1(1, n - 1, kappa))


def ordered_logit(strength, cuts):
    """(n, n_level) probabilities."""
    return np.diff(expit(np.r_[-np.inf, cuts, np.inf] - strength[:, None]), axis=1)


def points(n_stimuli, n_dim, seed=0, spread=2.0):
    """True coordinates, whose dimensions are all about equally long."""
    z = np.random.default_rng(seed).normal(size=(n_stimuli, n_dim))
    return np.linalg.qr(z - z.mean(axis=0))[0] * spread * np.sqrt(n_stimuli) / n_dim**0.25


def shown(n_stimuli, n_trial, width, rng):
    return np.argsort(rng.random((n_trial, n_stimuli)), axis=1)[:, :width]


def rank(z, n_trial, n_reference=8, n_select=2, seed=0, sensitivity=1.0, w=1.0, **fields):
    """Observers with similarity exp(-distance). `sensitivity` and `w` may vary by trial."""
    rng = np.random.default_rng(seed)
    rows = shown(len(z), n_trial, n_reference + 1, rng)
    w = np.broadcast_to(w, (n_trial, z.shape[1]))[:, None]
    distance = np.sqrt((w * (z[rows[:, 1:]] - z[rows[:, :1]]) ** 2).sum(axis=-1))
    noisy = np.reshape(sensitivity, (-1, 1)) * distance - rng.gumbel(size=distance.shape)
    rows[:, 1:] = np.take_along_axis(rows[:, 1:], np.argsort(noisy, axis=1), axis=1)
    return trials.RankObservations(rows, n_select=n_select, **fields)


def odd_one_out(z, n_trial, seed=0, **fields):
    rng = np.random.default_rng(seed)
    rows = shown(len(z), n_trial, 3, rng)
    staying = distances(z)[rows[:, [1, 0, 0]], rows[:, [2, 2, 1]]]
    order = np.argsort(rng.gumbel(size=staying.shape) - staying, axis=1)
    return trials.OddOneOutObservations(np.take_along_axis(rows, order, axis=1), **fields)


def rate(z, n_trial, seed=0, n_level=5, offset=0.0, **fields):
    rng = np.random.default_rng(seed)
    pairs = shown(len(z), n_trial, 2, rng)
    felt = offset - distances(z)[tuple(pairs.T)] + rng.logistic(size=n_trial)
    cuts = -np.median(pdist(z)) + np.linspace(-2, 3, n_level - 1)
    return trials.RateObservations(pairs, 1 + np.digitize(felt, cuts), **fields)


def sort(z, n_trial, n_card=None, n_pile=4, seed=0, noise=0.7, **fields):
    """Sorters who see the points with noise and cluster them: not the model that is fitted."""
    from scipy.cluster.hierarchy import fcluster, linkage

    rng = np.random.default_rng(seed)
    decks = shown(len(z), n_trial, n_card or len(z), rng)
    seen = z[decks] + noise * rng.normal(size=(*decks.shape, z.shape[1]))
    piles = [fcluster(linkage(cards, "ward"), n_pile, "maxclust") for cards in seen]
    return trials.SortObservations(decks, piles, **fields)


def arrange(z, n_trial, n_present=None, seed=0, noise=0.5, **fields):
    """Arrangers who each use two of the axes, then turn and zoom: not the model that is fitted."""
    rng = np.random.default_rng(seed)
    rows = shown(len(z), n_trial, n_present or len(z), rng)
    axes = shown(z.shape[1], n_trial, 2, rng)
    xy = z[rows[..., None], axes[:, None]] + noise * rng.normal(size=(*rows.shape, 2))
    turned = (xy @ [1, 1j] + 5) * (rng.normal(size=(n_trial, 1, 2)) @ [100, 100j])
    return trials.ArrangeObservations(rows, np.stack([turned.real, turned.imag], -1), **fields)


def recovery(z, estimate):
    """The correlation of true and estimated distances."""
    return np.corrcoef(pdist(z), pdist(estimate))[0, 1]


def agreement(z, closeness):
    """The share of pairs of pairs that a square matrix orders as the truth does; ties are half."""
    truth, guess = -pdist(z), squareform(closeness, checks=False)
    return np.mean((np.sign(guess[:, None] - guess)[truth[:, None] > truth] + 1) / 2)


def sparse_points(n_stimuli, n_dim, seed=0):
    """Each stimulus has one dimension strongly, and one in ten of the others more weakly."""
    rng = np.random.default_rng(seed)
    z = rng.uniform(0.5, 1.5, (n_stimuli, n_dim)) * (rng.random((n_stimuli, n_dim)) < 0.1)
    z[np.arange(n_stimuli), np.arange(n_stimuli) % n_dim] = rng.uniform(1, 2, n_stimuli)
    return z


def sparse_choices(z, n_trial, kind="oddoneout", seed=0, **fields):
    """Observers whose log similarity is the inner product."""
    rng, log_s = np.random.default_rng(seed), z @ z.T
    cls, orders = {
        "oddoneout": (trials.OddOneOutObservations, [[0, 1, 2], [0, 2, 1], [1, 2, 0]]),
        "rank": (trials.RankObservations, [[0, 1, 2], [0, 2, 1]]),
        "quadruplet": (trials.QuadrupletObservations, [[0, 1, 2, 3], [2, 3, 0, 1]]),
    }[kind]
    answers = shown(len(z), n_trial, len(orders[0]), rng)[:, orders]
    strength = log_s[answers[..., 0], answers[..., 1]]
    chosen = (strength + rng.gumbel(size=strength.shape)).argmax(axis=1)
    return cls(answers[np.arange(n_trial), chosen], **fields)
