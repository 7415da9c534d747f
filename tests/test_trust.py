import numpy as np
import pytest
from sklearn import metrics

from archc.data import Split
from archc.model.predictions import Predictions
from archc.results.evaluation import Evaluation


def evaluation_of(shares):
    random = np.random.default_rng(0)
    labels, classes = random.choice(len(shares), 200, p=shares), np.arange(len(shares))
    scores = np.round(random.normal(size=(200, len(shares))) + (labels[:, None] == classes))  # with many ties
    return Evaluation(Split(np.zeros((200, 1, 1, 1)), labels), Predictions.of(scores, classes), "test")


def test_auc_and_average_precision_are_scikit_learns():
    many = evaluation_of([0.2, 0.3, 0.5])
    truth, shares = np.eye(3)[many.split.labels], many.predictions.class_probabilities
    assert many.auc == pytest.approx(metrics.roc_auc_score(truth, shares))
    assert many.average_precision == pytest.approx(metrics.average_precision_score(truth, shares))
    two = evaluation_of([0.1, 0.9])
    truth, shares = two.split.labels == 0, two.predictions.class_probabilities[:, 0]
    assert two.positive_class == "0"
    assert two.auc == pytest.approx(metrics.roc_auc_score(truth, shares))
    assert two.average_precision == pytest.approx(metrics.average_precision_score(truth, shares))


def test_one_class_has_no_auc():
    two = evaluation_of([0.1, 0.9])
    facts = two.take(two.split.labels == 1).to_dict()
    assert (facts["auc"], facts["average_precision"]) == (None, None)
