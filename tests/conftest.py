from pathlib import Path

import pytest
from hypothesis import settings

from tfpivot import runtime

runtime.start_tensorflow_for_small_ops()

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """Real data sets, kept beside the checkout because their licences keep them out of it."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real data sets in ../shared/data")
    return folder
