"""Small dense linear algebra for compiled loops, on 16 independent problems at a time."""

from selfsr_cli.core.simd.jit import inlined
from selfsr_cli.core.simd.lanes import Lanes, splat


@inlined
def dot(left: Lanes, right: Lanes, start: int, stop: int) -> Lanes:
    even = odd = splat(0)  # two chains of sums, to hide their latency
    for i in range(start, stop):
        even, odd = odd, even + left[i] * right[i]
    return even + odd


@inlined
def gram_matrix(vectors: Lanes, start: int, stop: int, gram: Lanes) -> None:
    """The lower triangle of inner products between `vectors[:, start:stop]`."""
    for i in range(len(gram)):
        for j in range(i + 1):
            gram[i, j] = dot(vectors[i], vectors[j], start, stop)


@inlined
def factorise(matrix: Lanes) -> None:
    """L D L.T of a positive definite lower triangle, in place: L below the diagonal, 1 / D on it."""
    for pivot in range(len(matrix)):
        inverse = matrix[pivot, pivot] = 1 / matrix[pivot, pivot]
        for i in range(len(matrix) - 1, pivot, -1):
            factor = matrix[i, pivot] * inverse
            for j in range(pivot + 1, i + 1):
                matrix[i, j] -= factor * matrix[j, pivot]
            matrix[i, pivot] = factor


@inlined
def solve(factors: Lanes, vector: Lanes) -> None:
    """Replace `vector` with the solution of the factorised system."""
    for i in range(len(factors)):
        for j in range(i):
            vector[i] -= factors[i, j] * vector[j]
    for i in range(len(factors) - 1, -1, -1):
        vector[i] *= factors[i, i]
        for j in range(i + 1, len(factors)):
            vector[i] -= factors[j, i] * vector[j]
