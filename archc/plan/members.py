"""Whether an ensemble's branches share one linear classifier, or have one each and average their scores."""

from itertools import accumulate, pairwise

from archc.plan.graph import Head

_FEWEST_FEATURES, _MOST_IMAGES_PER_FEATURE = 1024, 40


def members(head: Head, images: int) -> list[slice]:
    """The features of each classifier. Narrow branches do better together."""
    if min(head.widths) < max(_FEWEST_FEATURES, images / _MOST_IMAGES_PER_FEATURE):
        return [slice(0, head.features)]
    return [slice(*ends) for ends in pairwise(accumulate(head.widths, initial=0))]
