"""Every kind of layer and classifier, through all that archc does with one. A new kind needs a place in NETWORKS."""

from dataclasses import dataclass

import numpy as np
import onnxruntime
import pytest
from cluster.rig import IMAGES, LABELS, NEW_IMAGES, ONCE, assert_same_model, started
from pictures import trial_of
from spots import spots

import archc
from archc.language import Architecture, Branch, Classifier, Layer, Logit, Nearest, Tap, Wk
from archc.language.layers import walk
from archc.language.nodes import NODE_TYPES
from archc.pretrained import catalogue
from archc.workflows.driver import fit_together

NETWORKS = [
    "Km(3,8)-AP(2,2)-C(2,8)-R2-AP2",
    "Rand(3,6)-R-MP(2,2)-C_PCA(2,6)-Pow(0.5)-L2P2-Ridge",
    "Flip-Wk(3,8,10)-R2-Tap(GP2)-AP(2,2)-C_EWM(2,6)-R2-AP2 + Cut(1,4)-R2-AP1-Kernel(16)",
    "Flip-Shift(2)-Grey-Wh(3,6)-Ex(2,8)-R-GP2 + Wk(3,4)-R-AP2-Kernel(16,200)",
    "Dino(42,2)-Tap(Spread)-C(1,4)-R2-AP2 + DinoToken(42,3) + VFlip-ConvNext(32,3)-Wh(1,4)-Top(3)-Ridge",
    "Flip-Size(9)-Turn-Wk(3,8)-R2-MP2 + Size(10,16)-Km(3,8)-AP2 + Dino(28,1)-AP1 + Mh(2,4)-Peak(6)-Blend(16)",
]


@pytest.fixture(scope="module")
def client():
    with started(2) as client:
        yield client


def install_tiny_networks(networks):
    catalogue.BACKBONES.update(networks)


def test_no_kind_is_missing():
    trees = list(map(archc.parse, NETWORKS))
    nodes = [
        *(n for tree in trees for branch in tree.branches for n in walk(branch.layers)),
        *(t.classifier for t in trees),
    ]
    kinds = {kind for kind in NODE_TYPES.values() if issubclass(kind, Layer | Classifier)}
    assert set(map(type, nodes)) == kinds - {Nearest}  # which test_anomaly.py takes through the same


@pytest.mark.parametrize("text", NETWORKS)
def test_fit_explain_save_load_export_and_a_cluster(text, client, tmp_path, tiny_networks):
    client.run(install_tiny_networks, tiny_networks)
    model = archc.fit(text, IMAGES, LABELS, **ONCE)
    expected = model.predict_proba(NEW_IMAGES)
    assert (
        archc.explain(text, model.input_shape, 3).features
        >= model.head.features
        == model.transform(NEW_IMAGES).shape[1]
    )
    model.save(tmp_path / "model")
    loaded = archc.load(tmp_path / "model")
    assert np.array_equal(loaded.predict_proba(NEW_IMAGES), expected)
    loaded.export(tmp_path / "model.onnx")
    (exported,) = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, {"images": NEW_IMAGES.astype("f4")})
    assert exported == pytest.approx(expected, abs=1e-3)
    assert_same_model(archc.fit(text, IMAGES, LABELS, cluster=client, **ONCE), model)


@pytest.mark.parametrize(
    ("text", "task"), list(zip(NETWORKS, ["number", "labels", "labels", "number"] * 2, strict=False))
)
def test_numbers_and_labels_take_the_same_way(text, task, client, tmp_path, tiny_networks):
    client.run(install_tiny_networks, tiny_networks)
    (images, numbers, marks), new = spots(150), spots(20, seed=1)[0]
    targets, field, output = (numbers, "values", "value") if task == "number" else (marks, *["probabilities"] * 2)
    archc.fit(text, images, targets, task=task, **ONCE).save(tmp_path / "model")
    model = archc.load(tmp_path / "model")
    expected = getattr(model.predictions(new), field)
    model.export(tmp_path / "model.onnx")
    (exported,) = onnxruntime.InferenceSession(tmp_path / "model.onnx").run([output], {"images": new.astype("f4")})
    assert exported == pytest.approx(expected, rel=1e-3, abs=1e-3)
    remote = archc.fit(text, images, targets, task=task, cluster=client, **ONCE).predictions(new, cluster=client)
    assert getattr(remote, field) == pytest.approx(expected, rel=0.03, abs=0.03)


@dataclass(frozen=True)
class NewBank(Wk):
    pass


@dataclass(frozen=True)
class NewClassifier(Logit):
    pass


@pytest.mark.parametrize(("layers", "classifier"), [((NewBank(3, 4),), Logit()), ((Tap(),), NewClassifier())])
def test_an_unknown_kind_is_not_taken_for_its_base(layers, classifier):
    with pytest.raises(KeyError, match="New"):
        archc.fit(Architecture((Branch(layers),), classifier), IMAGES, LABELS)


def test_an_unknown_layer_is_not_assumed_to_commute_with_a_mirror():
    assert Layer.mirrored_order(Tap(), [1, 0], 4) is None


def test_frozen_banks_are_kept_and_a_new_head_is_fitted():
    first, trial = archc.fit(NETWORKS[0], IMAGES, LABELS), trial_of(IMAGES[:90], LABELS[:90] > 0)
    ((second,),) = fit_together([first.architecture], trial.training_set(), trial.context, frozen=first.weights)
    assert np.array_equal(second.transform(NEW_IMAGES), first.transform(NEW_IMAGES))
    assert second.score(IMAGES, LABELS > 0) > 0.9
