import numpy as np
import pytest
from pictures import SMALL, striped_set

import archc
from archc.support.arguments import public
from archc.support.settings import Settings


@public(Settings, without=["cache"])
def call(name: str, size: int | tuple[int, int] | None = None, *, share: float = 1, loud: bool = False, **settings):
    return name


@pytest.mark.parametrize(
    "keywords", [{"size": np.int64(3)}, {"size": [3, 4]}, {"share": 1}, {"loud": np.True_}, {"memory": "2GB"}]
)
def test_like_values_pass(keywords):
    assert call(np.str_("a"), **keywords) == "a"


@pytest.mark.parametrize(
    ("values", "keywords", "message"),
    [
        (["a"], {"sead": 1}, "call has no option 'sead'; did you mean seed?"),
        (["a"], {"image_size": 1}, "did you mean size?"),
        (["a"], {"cache": False}, "it takes name, size, share, loud, seed"),
        ([], {}, "call(name, size): missing a required argument: 'name'"),
        (["a", 1, 2], {}, "too many positional arguments"),
        ([np.zeros(3)], {}, "name must be a string, not an array"),
        (["a", (1, 2, 3)], {}, "size must be a whole number, a pair or None, not (1, 2, 3)"),
        (["a"], {"loud": "no"}, "loud must be True or False, not 'no'"),
        (["a"], {"threads": "2"}, "threads must be a whole number or None, not '2'"),
    ],
)
def test_a_slip_is_named(values, keywords, message):
    with pytest.raises(archc.SettingsError) as raised:
        call(*values, **keywords)
    assert message in str(raised.value)


IMAGES, LABELS = striped_set(30)


@pytest.mark.parametrize(
    ("name", "values", "keywords", "message"),
    [
        ("experiment", [SMALL, "sample"], {"train_limt": 5}, "did you mean train_limit?"),
        ("experiment", [SMALL, "sample"], {"label_col": "a"}, "did you mean label_column?"),
        ("experiment", [SMALL, IMAGES], {}, "a path, (images, labels) or what load_data gave, not an array"),
        ("experiment", [SMALL, (IMAGES, LABELS)], {"group_by": "a"}, "group_by is for data that is given by its name"),
        ("experiment", [SMALL, "sample"], {"groups": LABELS}, "groups goes with (images, labels)"),
        ("experiment", [5, "sample"], {}, "architecture must be a string, an Architecture or None, not 5"),
        ("sweep", [SMALL, "sample"], {"seeds": "3"}, "seeds must be a whole number, not '3'"),
        ("sweep", [None, "sample"], {}, "patterns must be"),
        ("evaluate", ["parts.archc", "sample"], {}, "model must be a Model, not 'parts.archc'"),
        ("evaluate", [None, "sample"], {"size": 5}, "no option 'size'"),
        ("predict_files", [None, "a.png"], {}, "model must be a Model"),
        ("explain", [SMALL, (8, 8, 3)], {}, "classes must be a whole number, not None"),
        ("explain", [SMALL, (8, 8.5, 3), 2], {}, "each a whole number"),
        ("explain", [SMALL, 8, 2], {}, "the shape must be like (96, 96, 3), not 8"),
        ("sweep", [SMALL, (IMAGES, None)], {}, "need labels"),
        ("explain", [SMALL], {}, "either a shape and a number of classes, or data"),
        ("describe_data", [None], {}, "data must be"),
        ("write_report", ["page.html", "model"], {}, "model must be"),
    ],
)
def test_public_functions_name_a_slip(name, values, keywords, message):
    with pytest.raises(archc.ArchcError) as raised:
        getattr(archc, name)(*values, **keywords)
    assert message in str(raised.value)


@pytest.mark.parametrize("name", [name for name in archc.__all__ if name.islower()])
def test_every_public_function_checks_its_keywords(name):
    with pytest.raises(archc.SettingsError, match="has no option 'nonsense'"):
        getattr(archc, name)(nonsense=1)
