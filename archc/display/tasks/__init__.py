"""Each task's scores and predictions, in words and tables."""

from archc.display.tasks.anomalies import AnomalyWords
from archc.display.tasks.classes import ClassWords
from archc.display.tasks.labels import LabelWords
from archc.display.tasks.numbers import NumberWords
from archc.display.tasks.words import Words

WORDS: dict[str, Words] = {
    "classes": ClassWords(),
    "number": NumberWords(),
    "labels": LabelWords(),
    "anomaly": AnomalyWords(),
}
