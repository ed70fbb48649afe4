"""Train tiers of one's own, on another language and phone set, and draw a phrase.

    python recipes/spanish.py -o spanish.png

The speech is synthetic, from espeak-ng, which must be on the path.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import tiers
from tiers.files import LEXICONS
from tiers.training import Settings

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("-o", "--output", type=Path, required=True)
options = parser.parse_args()

lexicon = tiers.read_lexicon(LEXICONS / "spanish-lexicon.txt", phone_set="custom")
tier_file = LEXICONS / "spanish-tiers.txt"
print(tiers.lost_contrasts(tier_file, lexicon))
random = np.random.default_rng(0)


def say(text: str, path: Path) -> Path:
    voice = ["-v", "es", "-s", str(random.integers(120, 170)), "-p", str(random.integers(35, 65))]
    subprocess.run(["espeak-ng", *voice, "-w", path, text], check=True)
    path.with_suffix(".txt").write_text(text, encoding="utf-8")
    return path


with tempfile.TemporaryDirectory() as name:
    corpus = [
        say(" ".join(random.choice(list(lexicon), 4)), Path(name, f"{n}.wav")) for n in range(100)
    ]
    settings = Settings(frames=500_000)
    model = tiers.train(corpus, base="none", lexicon=lexicon, tier_set=tier_file, settings=settings)
    phrase = "perro chico lado"
    model.align(say(phrase, Path(name, "spanish.wav")), phrase).plot().savefig(options.output)
