import numpy as np
import pytest
import reference

import archc
from archc.data import Dataset, Split
from archc.fitting.executor import Executor


def noisy(seed, count=200):
    images, labels = reference.stripes(count, classes=8, seed=seed)
    return Split(images + np.random.default_rng(seed).normal(0, 70, images.shape), labels)


DATA = Dataset("stripes", noisy(0), test=noisy(1))
PATTERN = "Km(3,12)-{AP2,AP(3,2)-C_{PCA,FWM}(2,{6,9})-R2-AP2}"


def test_rows_are_ranked_by_validation_and_match_separate_fits():
    rows = archc.sweep(PATTERN, DATA, cache=False)
    assert len(rows) == 5
    assert [row.validation_accuracy for row in rows] == sorted((row.validation_accuracy for row in rows), reverse=True)
    for row in rows:
        assert row.accuracy == pytest.approx(archc.experiment(row.architecture, DATA, cache=False).accuracy, abs=0.011)


def test_impossible_candidates_are_reported_and_the_rest_go_on():
    rows = archc.sweep(["Km(3,{0,8})-AP{2,99}", "Rand(1,9999)-R-C(9,8)"], DATA)
    assert [row.architecture for row in rows if not row.error] == ["Km(3,8)-AP2"]
    errors = {row.architecture: row.error for row in rows}
    assert "needs a 99×99 map" in errors["Km(3,8)-AP99"]
    assert "memory budget" in errors["Rand(1,9999)-R-C(9,8)"]


def test_finished_rows_survive_an_interruption(monkeypatch):
    fit_head, fitted = Executor._fit_head, []

    def interrupted_once(self, head, *how):
        fitted.append(str(head.architecture))
        if len(fitted) == 2:
            raise KeyboardInterrupt
        return fit_head(self, head, *how)

    monkeypatch.setattr(Executor, "_fit_head", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        archc.sweep("Km(3,{8,9})-AP2", DATA)
    assert len(archc.sweep("Km(3,{8,9})-AP2", DATA)) == 2
    assert fitted == ["Km(3,8)-AP2", "Km(3,9)-AP2", "Km(3,9)-AP2"]


def test_seeds_give_mean_and_spread():
    (row,) = archc.sweep("Km(3,8)-AP2", DATA, seeds=3)
    alone = [archc.experiment("Km(3,8)-AP2", DATA, seed=seed).accuracy for seed in range(3)]
    assert (row.accuracy, row.accuracy_spread) == pytest.approx((np.mean(alone), np.std(alone, ddof=1)))


def test_a_data_set_with_folds_is_fitted_on_each():
    data = Dataset("folded", DATA.train, test=DATA.test, folds=(np.arange(120), np.arange(80, 200)))
    each = [archc.experiment("Km(3,8)-AP2", data, fold=fold).accuracy for fold in (0, 1)]
    assert archc.experiment("Km(3,8)-AP2", data).accuracy == pytest.approx(np.mean(each))
    with pytest.raises(archc.SettingsError, match="folds 0 to 1"):
        archc.experiment("Km(3,8)-AP2", data, fold=2)
