import re
import textwrap
from pathlib import Path

import pytest

from archc.language import ShapeError, shapes

DOCS = Path(__file__).parents[2] / "docs"


def test_the_embedding_examples_run():
    examples = re.findall(r"```python\n(.*?)```", (DOCS / "embedding.md").read_text(encoding="utf-8"), re.DOTALL)
    assert examples
    for example in examples:
        exec(example, {})


def test_the_sample_error_is_real():
    with pytest.raises(ShapeError) as caught:
        shapes("Km(5,8)-MP(4,2)-C(9,64)", (16, 16, 3))
    assert textwrap.indent(str(caught.value), "    ") in (DOCS / "notation.md").read_text(encoding="utf-8")
