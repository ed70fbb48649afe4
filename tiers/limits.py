"""Every limit on input size. docs/batches.md states them."""

from tiers.errors import LimitError

RECORDING_SECONDS = 12 * 3600
LABEL_SECONDS = 10_000_000
SAMPLE_RATES = range(4_000, 768_001)
TEXT_FILE_BYTES = 256 * 2**20
TRANSCRIPT_WORDS = 200_000
LEXICON_ENTRIES = 2_000_000
MODEL_BYTES = 2**30
TIERS = 6
VOCABULARY = 500_000
WORD_SECONDS = 300
PHONES = 250


def enforce(name: object, amount: float, limit: float, unit: str, advice: str) -> None:
    """Refuse the input called `name` if it has more than `limit` of `unit`."""
    if amount > limit:
        raise LimitError(f"{name}: {amount:,.0f} {unit} is past the limit of {limit:,}; {advice}")
