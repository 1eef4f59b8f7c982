"""Splits, pairwise matrices and the alignment of maps."""

from psiz.utils.matrices import matrix_comparison, pairwise_matrix
from psiz.utils.procrustes import affine_mvn, procrustes, procrustes_2d, rotation_matrix
from psiz.utils.splits import fold_indices, folds, holdout_indices, split, standard_split

__all__ = [
    "affine_mvn",
    "fold_indices",
    "folds",
    "holdout_indices",
    "matrix_comparison",
    "pairwise_matrix",
    "procrustes",
    "procrustes_2d",
    "rotation_matrix",
    "split",
    "standard_split",
]
