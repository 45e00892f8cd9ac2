"""The geometry of symmetric positive definite matrices (Yun, Paper A, §2.1). All take stacks (..., n, n)."""

from collections.abc import Callable

import numpy as np

from passerby.tables import Array


def _on_eigenvalues(matrices: Array, function: Callable[[Array], Array]) -> Array:
    values, vectors = np.linalg.eigh(matrices)
    return (vectors * function(values)[..., None, :]) @ vectors.swapaxes(-1, -2)


def matrix_log(points: Array) -> Array:
    return _on_eigenvalues(points, np.log)


def matrix_exp(tangents: Array) -> Array:
    return _on_eigenvalues(tangents, np.exp)


def log_euclidean_distance(p: Array, q: Array) -> Array:
    """‖log q − log p‖ (1)."""
    return np.linalg.norm(matrix_log(q) - matrix_log(p), axis=(-2, -1))


def log_euclidean_geodesic(p: Array, q: Array, share: float) -> Array:
    """The point that share of the way from p to q."""
    return matrix_exp((1 - share) * matrix_log(p) + share * matrix_log(q))


def affine_invariant_distance(p: Array, q: Array) -> Array:
    """‖log(p^-½ q p^-½)‖."""
    return np.linalg.norm(matrix_log(_seen_from(p, q)), axis=(-2, -1))


def affine_invariant_log(p: Array, q: Array) -> Array:
    """The tangent at p that leads to q."""
    root = _on_eigenvalues(p, np.sqrt)
    return root @ matrix_log(_seen_from(p, q)) @ root


def affine_invariant_exp(p: Array, tangent: Array) -> Array:
    """Where a tangent at p leads."""
    root = _on_eigenvalues(p, np.sqrt)
    return root @ matrix_exp(_seen_from(p, tangent)) @ root


def _seen_from(p: Array, q: Array) -> Array:
    inverse_root = _on_eigenvalues(p, lambda values: values**-0.5)
    return inverse_root @ q @ inverse_root
