import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from archc.data import folds, holdout, merged_groups, stratified_sample
from archc.data.fingerprints import canonical_numbers, fingerprints_of
from archc.errors import DataError

LOPSIDED = np.repeat(["a", "b", "c"], [600, 300, 100])
labelled_groups = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 12)), min_size=1, max_size=40).map(np.transpose)
seeded = settings(derandomize=True, deadline=None, max_examples=60)


def counts(labels):
    return np.unique(labels, return_counts=True)[1].tolist()


def test_a_sample_is_sorted_stratified_and_seeded():
    rows = stratified_sample(LOPSIDED, 100, seed=1)
    assert counts(LOPSIDED[rows]) == [60, 30, 10]
    assert rows.tolist() == sorted(set(rows)) == stratified_sample(LOPSIDED, 100, seed=1).tolist()
    assert rows.tolist() != stratified_sample(LOPSIDED, 100, seed=2).tolist()


def test_a_sample_keeps_every_class():
    assert counts(LOPSIDED[stratified_sample(LOPSIDED, 3, seed=0)]) == [1, 1, 1]
    assert len(stratified_sample(LOPSIDED, 5000, seed=0)) == 1000
    with pytest.raises(DataError, match="2 images cannot cover all 3 classes"):
        stratified_sample(LOPSIDED, 2, seed=0)


def test_a_holdout_is_stratified_and_has_the_rare_class():
    assert counts(LOPSIDED[holdout(LOPSIDED, 200, seed=0)]) == [120, 60, 20]
    labels = np.repeat([0, 1], [250, 5])
    assert counts(labels[holdout(labels, 12, seed=0)]) == [11, 1]


@pytest.mark.parametrize("seed", range(5))
def test_one_huge_group_does_not_swamp_a_holdout(seed):
    groups = np.maximum(np.arange(1000), 399)
    held = holdout(LOPSIDED, 100, seed, groups)
    assert (held[:400].sum(), held[400:].sum()) == (0, 60)


def test_rare_classes_give_a_holdout_more_than_their_share():
    labels = np.repeat([0, 1, 2], [1000, 100, 10])
    assert counts(labels[holdout(labels, 200, seed=0, rare=25)]) == [170, 25, 5]


@seeded
@given(labelled_groups, st.integers(0, 50), st.integers(0, 9))
def test_a_holdout_keeps_groups_whole_and_every_class_in_training(rows, count, seed):
    labels, groups = rows
    held = holdout(labels, count, seed, groups)
    assert set(labels[~held]) == set(labels)
    assert not set(groups[held]) & set(groups[~held])
    assert held.sum() < count + max(counts(groups))


def test_folds_share_each_class_evenly():
    fold = folds(LOPSIDED, 5, seed=0)
    assert [counts(LOPSIDED[fold == k]) for k in range(5)] == [[120, 60, 20]] * 5
    paired = folds(LOPSIDED, 5, seed=0, groups=np.arange(1000) // 2)
    assert [counts(LOPSIDED[paired == k]) for k in range(5)] == [[120, 60, 20]] * 5


@seeded
@given(labelled_groups, st.integers(2, 5))
def test_folds_keep_groups_whole_and_none_is_empty(rows, k):
    labels, groups = rows
    if len(set(groups)) < k:
        with pytest.raises(DataError, match=f"cannot be split into {k} folds"):
            folds(labels, k, 0, groups)
    else:
        fold = folds(labels, k, 0, groups)
        assert set(fold) == set(range(k))
        assert len(set(zip(groups, fold, strict=True))) == len(set(groups))


def test_duplicates_and_given_groups_merge_transitively(noise):
    images = noise(5, 4, 4, 3)[[0, 1, 0, 2, 3, 3, 4]]
    hashes = fingerprints_of(images)["content"]
    assert merged_groups(hashes).tolist() == [0, 1, 0, 2, 3, 3, 4]
    merged = merged_groups(hashes, ["p", "q", "r", "s", "r", "t", "q"])
    assert sorted(np.flatnonzero(merged == group).tolist() for group in set(merged)) == [[0, 2, 4, 5], [1, 6], [3]]


def test_a_sample_does_not_undo_a_shuffle_with_the_same_seed():
    original_places = np.random.default_rng(0).permutation(10_000)
    sample = stratified_sample(original_places % 2, 1000, seed=0)
    assert abs(original_places[sample].mean() - 5000) < 400


def test_canonical_numbers_follow_neither_order_nor_scale(noise):
    images, order = noise(30, 5, 5, 3), np.random.default_rng(0).permutation(30)
    numbers = canonical_numbers(fingerprints_of(images))
    assert sorted(numbers) == list(range(30))
    for others in (images[order], images[order] * np.uint16(257), images[order] / np.float32(255) - 0.5):
        assert np.array_equal(canonical_numbers(fingerprints_of(others)), numbers[order])
