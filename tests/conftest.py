import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings
from needs import need

# A shell that runs us in the background ignores Ctrl-C, and so would the commands that we start.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpora():
    """The folder of real corpora; tests that ask for it are skipped where there is none."""
    beside = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("TIERS_CORPORA", beside))
    need(folder.is_dir(), "no corpora: set TIERS_CORPORA")
    return folder
