"""Fitting and scoring on a Dask cluster. Only this package imports Dask."""
