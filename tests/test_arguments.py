import numpy as np
import pytest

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
        (["a"], {"cache": False}, "it takes seed, threads"),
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
