"""A large matrix times a few vectors, from either side. BLAS spends most of such a product on packing the matrix.

The matrix may hold floats or whole numbers. Vectors are rows, and come in threes.
"""

from numpy import float32, ndarray

from archc.kernels.jit import kernel
from archc.kernels.product import aligned
from archc.support.units import round_up

Pair = tuple[ndarray, ndarray]  # vectors and totals

_FEW = 30  # vectors; for more, packing pays
_NO_VECTORS = aligned((0, 0)), aligned((0, 0))
_BAND = 24  # rows that stay in the second-level cache while all the vectors pass over them
_RUN = 1536  # columns of three vectors that stay in the first


def empty_vectors(count: int, length: int) -> ndarray:
    return aligned((round_up(count, 3), length))


def as_vectors(columns: ndarray, length: int) -> ndarray:
    """With zeros up to `length`."""
    vectors = empty_vectors(columns.shape[1], length)
    vectors[: columns.shape[1], : len(columns)] = columns.T
    return vectors


def add_products(matrix: ndarray, dots: Pair | None = None, combinations: Pair | None = None, first: int = 0) -> None:
    """For `dots`, totals += vectors·partᵀ; for `combinations`, totals += vectors·part.

    The part is as many of the matrix's columns as that takes, from the `first`. What stands for its rows may
    go on past them.
    """
    (vectors, dot_totals), (weights, sums) = dots or _NO_VECTORS, combinations or _NO_VECTORS
    if max(len(vectors), len(weights)) <= _FEW:
        _add_by_bands(matrix, first, vectors, dot_totals, weights, sums)
        return
    part = matrix[:, first : first + max(vectors.shape[1], sums.shape[1])].astype(float32, copy=False)
    if dots:
        dot_totals[:, : len(part)] += vectors @ part.T
    if combinations:
        sums += weights[:, : len(part)] @ part


def row_dots(matrix: ndarray, vectors: ndarray, count: int, first: int = 0) -> ndarray:
    """part·vectorsᵀ, for the first `count` vectors and the part as in `add_products`."""
    dots = empty_vectors(count, len(matrix))
    add_products(matrix, dots=(vectors, dots), first=first)
    return dots[:count].T


@kernel
def _add_by_bands(
    matrix: ndarray, first: int, vectors: ndarray, dots: ndarray, weights: ndarray, sums: ndarray
) -> None:
    for top in range(0, len(matrix), _BAND):
        _add_dots(matrix, top, first, vectors, dots)
        _add_combinations(matrix, top, first, weights, sums)


@kernel
def _add_dots(matrix: ndarray, top: int, first: int, vectors: ndarray, dots: ndarray) -> None:
    for left in range(0, vectors.shape[1], _RUN):
        run = slice(left, left + _RUN)
        for v in range(0, len(vectors), 3):
            x, y, z = vectors[v][run], vectors[v + 1][run], vectors[v + 2][run]
            for r in range(top, min(top + _BAND, len(matrix)), 3):
                a, b, c = _three_rows(matrix, r, first + left)
                xa = xb = xc = ya = yb = yc = za = zb = zc = float32(0)
                for k in range(len(x)):
                    p, q, s = float32(a[k]), float32(b[k]), float32(c[k])
                    xa, xb, xc = xa + x[k] * p, xb + x[k] * q, xc + x[k] * s
                    ya, yb, yc = ya + y[k] * p, yb + y[k] * q, yc + y[k] * s
                    za, zb, zc = za + z[k] * p, zb + z[k] * q, zc + z[k] * s
                for i, totals in enumerate(((xa, xb, xc), (ya, yb, yc), (za, zb, zc))):
                    for j in range(min(3, len(matrix) - r)):
                        dots[v + i, r + j] += totals[j]


@kernel
def _add_combinations(matrix: ndarray, top: int, first: int, weights: ndarray, sums: ndarray) -> None:
    for left in range(0, sums.shape[1], _RUN):
        run = slice(left, left + _RUN)
        for v in range(0, len(sums), 3):
            x, y, z = sums[v][run], sums[v + 1][run], sums[v + 2][run]
            for r in range(top, min(top + _BAND, len(matrix)), 3):
                a, b, c = _three_rows(matrix, r, first + left)
                xa, xb, xc = _three_weights(weights[v], r, len(matrix))
                ya, yb, yc = _three_weights(weights[v + 1], r, len(matrix))
                za, zb, zc = _three_weights(weights[v + 2], r, len(matrix))
                for k in range(len(x)):
                    p, q, s = float32(a[k]), float32(b[k]), float32(c[k])
                    x[k] = x[k] + xa * p + xb * q + xc * s
                    y[k] = y[k] + ya * p + yb * q + yc * s
                    z[k] = z[k] + za * p + zb * q + zc * s


@kernel
def _three_rows(matrix: ndarray, r: int, left: int) -> tuple[ndarray, ndarray, ndarray]:
    """The last row stands in for those that are missing."""
    last = len(matrix) - 1
    return matrix[r][left:], matrix[min(r + 1, last)][left:], matrix[min(r + 2, last)][left:]


@kernel
def _three_weights(weights: ndarray, r: int, count: int) -> tuple[float32, float32, float32]:
    zero = float32(0)
    return weights[r], weights[r + 1] if r + 1 < count else zero, weights[r + 2] if r + 2 < count else zero
