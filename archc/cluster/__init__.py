"""Fitting and scoring on a Dask cluster. Only this package imports Dask, and `archc.sites` imports it on demand."""
