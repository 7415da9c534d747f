import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
from pictures import SMALL, striped_set
from scipy import ndimage, special
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from spots import spots

import archc
from archc.data.flat_rows import plain_image_shape
from archc.sklearn import ArchClassifier, ArchMultiLabelClassifier, ArchOutlierDetector, ArchRegressor, ArchTransformer

IMAGES, LABELS = striped_set(60)
ROWS = IMAGES.reshape(60, -1)


# The checks pass rows of many widths, which are 1×1 maps, so the networks have windows of one.
@parametrize_with_checks(
    [
        ArchClassifier("Tap-Rand(1,4)-R2"),
        ArchTransformer("C(1,1)-R2"),
        ArchTransformer("Rand(1,4)-R2"),
        ArchRegressor("Tap-Rand(1,4)-R2"),
        ArchMultiLabelClassifier("Tap-Rand(1,4)-R2"),
        ArchOutlierDetector(),
    ]
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_flat_rows_are_the_same_as_images():
    flat = ArchClassifier(SMALL, image_shape=(12, 14, 3)).fit(ROWS, LABELS)
    np.testing.assert_array_equal(flat.predict_proba(ROWS), archc.fit(SMALL, IMAGES, LABELS).predict_proba(IMAGES))


def test_cross_validation_leaves_no_cache(own_cache):
    assert cross_val_score(ArchClassifier(SMALL), IMAGES, LABELS, cv=3).tolist() == [1, 1, 1]
    assert not list(own_cache.rglob("*.npz"))


def test_a_grid_search_finds_the_better_string():
    search = GridSearchCV(ArchClassifier(image_shape=(12, 14, 3)), {"architecture": ["AP1", SMALL]}, cv=2)
    assert search.fit(ROWS, LABELS).best_params_ == {"architecture": SMALL}


def test_features_in_a_pipeline():
    pipeline = make_pipeline(ArchTransformer("Km(3,8)-C(2,4)-R2-AP2"), StandardScaler(), LogisticRegression())
    assert pipeline.fit(IMAGES, LABELS).score(*striped_set(30, seed=1)) == 1
    assert len(pipeline[0].get_feature_names_out()) == 32


def test_only_some_transformers_need_labels():
    features = ArchTransformer(SMALL).fit_transform(IMAGES)
    np.testing.assert_array_equal(features, archc.fit(SMALL, IMAGES, LABELS).transform(IMAGES))
    with pytest.raises(ValueError, match="requires y"):
        ArchTransformer("C(3,4)-R2-AP2").fit(IMAGES)


def test_the_model_inside_keeps_the_class_names(tmp_path):
    names = np.array(["a", "b", "c"], object)[LABELS]
    ArchClassifier().fit(IMAGES, names).model_.save(tmp_path / "model")
    assert archc.load(tmp_path / "model").score(IMAGES, names) == 1


@pytest.mark.parametrize(("shape", "message"), [(None, "give image_shape"), ((12, 14), "rows of 504 values")])
def test_a_missing_or_wrong_image_shape(shape, message):
    with pytest.raises(archc.ArchcError, match=message):
        ArchClassifier(SMALL, image_shape=shape).fit(ROWS, LABELS)


def test_without_scikit_learn_the_extra_is_named():
    script = "import sys; sys.modules['sklearn'] = None; import archc.sklearn"
    assert "[sklearn]" in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr


def test_a_transformer_without_labels_gives_features_and_makes_up_no_classes(tmp_path):
    images = striped_set(20)[0]
    transformer = ArchTransformer("Km(3,8)-AP2").fit(images)
    transformer.model_.save(tmp_path / "m")
    model = archc.load(tmp_path / "m")
    with pytest.raises(archc.SettingsError, match="without labels"):
        model.predict_proba(images)
    model.export(tmp_path / "m.onnx")
    (features,) = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(["features"], {"images": images.astype("f4")})
    assert features == pytest.approx(transformer.transform(images), abs=1e-3)


def test_scores_and_their_logarithms():
    fitted = ArchClassifier(SMALL).fit(IMAGES, LABELS)
    shares = fitted.predict_proba(IMAGES)
    assert np.exp(fitted.predict_log_proba(IMAGES)) == pytest.approx(shares)
    assert special.softmax(fitted.decision_function(IMAGES), 1) == pytest.approx(shares)
    fitted.fit(IMAGES, LABELS == 1)
    assert special.expit(fitted.decision_function(IMAGES)) == pytest.approx(fitted.predict_proba(IMAGES)[:, 1])


def test_a_dict_of_class_weights_multiplies_the_odds():
    plain, weighted = (
        ArchClassifier(SMALL, class_weight=each).fit(IMAGES, LABELS * 1.0).predict_log_proba(IMAGES)
        for each in (None, {0: 1, 1: 50, 2: 1, 3: 7})
    )
    assert (weighted - plain) @ [-1, 1, 0] == pytest.approx(np.log(50), abs=1e-4)
    with pytest.raises(archc.SettingsError, match="none of the classes"):
        ArchClassifier(SMALL, class_weight={"one": 2}).fit(IMAGES, LABELS)


def test_a_class_without_weight_is_no_class():
    fitted = ArchClassifier(SMALL).fit(IMAGES, LABELS, sample_weight=LABELS != 1)
    assert fitted.classes_.tolist() == np.unique(fitted.predict(IMAGES)).tolist() == [0, 2]


def test_flattened_images_get_a_message():
    with pytest.raises(archc.DataError, match=r"image_shape=\(8, 8\)"):
        ArchClassifier().fit(*load_digits(return_X_y=True))
    with pytest.warns(UserWarning, match="flattened images"):
        ArchClassifier("Ridge").fit(ROWS, LABELS)


def test_which_rows_are_plainly_images():
    random = np.random.default_rng(0)
    colour = ndimage.gaussian_filter(random.normal(size=(40, 16, 24, 3)), (0, 2, 2, 0.7))
    for images in (colour, colour[..., 0]):
        assert plain_image_shape(images.reshape(40, -1)) == images.shape[1:]
    features = random.normal(size=(40, 576))
    assert [plain_image_shape(rows) for rows in (features, features.cumsum(1), features * 0)] == [None] * 3


def test_the_regressor_is_the_model_with_its_intervals():
    (images, values, _), (new, truth, _) = spots(150), spots(100, seed=1)
    regressor = ArchRegressor(SMALL).fit(images, values)
    np.testing.assert_allclose(regressor.predict(new), archc.fit(SMALL, images, values).predict(new), rtol=1e-3)
    low, high = regressor.predict_interval(new)
    assert 0.8 < np.mean((low <= truth) & (truth <= high)) < 0.98
    assert ArchRegressor(SMALL).fit(images, np.round(10 * values[:, 1]).astype(int)).predict(new).shape == (100,)


def test_each_label_is_decided_at_its_own_threshold():
    (images, _, marks), (new, _, truth) = spots(150), spots(100, seed=1)
    classifier = ArchMultiLabelClassifier(SMALL).fit(images, marks.astype(int))
    assert np.mean(classifier.predict(new) == truth) > 0.9
    np.testing.assert_array_equal(classifier.decision_function(new) >= 0, classifier.predict(new))
    np.testing.assert_allclose(np.exp(classifier.predict_log_proba(new)), classifier.predict_proba(new), atol=1e-5)


def test_the_detector_flags_scratches_and_few_good_images():
    good, new = spots(150)[0], spots(100, seed=1)[0]
    detector = ArchOutlierDetector("Rand(3,8)-R2", false_alarm_rate=0.1).fit(good)
    assert np.mean(detector.predict(new) == -1) < 0.25
    new[:50, 2:10, 2:12:2] = 255
    assert np.mean(detector.predict(new[:50]) == -1) > 0.9
    np.testing.assert_array_equal(detector.predict(new) == -1, detector.model_.predict(new))
