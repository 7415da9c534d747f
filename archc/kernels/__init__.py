"""Numba kernels. They take arrays and numbers, fill arrays that the caller owns, and know nothing of layers."""
