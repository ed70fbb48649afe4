import os

import pytest


def need(present, missing):
    """Skip the test without a corpus, a program or a download; CI must have them all."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(missing)
