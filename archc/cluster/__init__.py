"""Fitting and scoring on a Dask cluster. Only this package imports Dask, and only `archc.sites` imports this one."""
