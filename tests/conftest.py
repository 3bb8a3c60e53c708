from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.cases import Reference

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

REFERENCES = sorted((Path(__file__).parent / "reference").glob("*.npz"))


@pytest.fixture(params=REFERENCES, ids=lambda path: path.stem)
def reference(request):
    return Reference(request.param)
