"""docs/filters.md says and shows what the filters do today."""

import io

import numpy as np
import pytest
from chains import GEOMETRIC, RANDOM_VALUES

STALE = "is stale; run: PYTHONPATH=tests python3 tests/filters/page.py"


@pytest.fixture
def page():
    pytest.importorskip("PIL")
    import page

    return page


def test_the_text_is_current(page):
    assert (page.DOCS / "filters.md").read_text() == page.text(), f"docs/filters.md {STALE}"


def test_every_built_in_filter_has_a_current_picture(page, cpu, tmp_path):
    assert set(page.EXAMPLES) == {"antialias", "jpeg", *RANDOM_VALUES, *GEOMETRIC}
    fresh = page.pictures(cpu, tmp_path)
    assert set(fresh) == {path.name for path in page.DOCS.glob("filters/*.jpg")}
    for name, content in fresh.items():
        old, new = (
            np.array(page.Image.open(file), int)
            for file in (page.DOCS / "filters" / name, io.BytesIO(content))
        )
        # Not byte for byte, since processors round differently.
        assert abs(old - new).mean() < 0.2, f"docs/filters/{name} {STALE}"
