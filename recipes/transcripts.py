"""How well aligning notices a transcript that is wrong, wholly or in one word.

    python recipes/transcripts.py CORPUS [--every N] [--model MODEL]

The corpus's own transcripts count as right. The mistakes are made here, at random.
"""

import argparse
from pathlib import Path

import numpy as np
from monos import print_table

import tiers
from tiers.util import parallel

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpus", type=Path)
parser.add_argument("--every", type=int, default=1, help="use only every so many recordings")
parser.add_argument("--model")
options = parser.parse_args()

model = tiers.load(options.model)
recordings = tiers.read_corpus(options.corpus)[:: options.every]
transcripts = [str(recording.transcript()).split() for recording in recordings]
all_words = [word for transcript in transcripts for word in transcript]
CASES = {
    "right": "The right transcript",
    "swapped": "Another recording's, of the nearest length",
    "replaced": "One word replaced",
    "added": "One word that was not said",
    "dropped": "One word left out",
}


def trial(index: int) -> list[tuple[bool, bool, bool, bool]]:
    """For each case: refused; marked; listed to check; and the worst entry is at the mistake."""
    random, words = np.random.default_rng(index), transcripts[index]
    audio = recordings[index].load(rate=model.sample_rate)
    others = [transcripts[n] for n in random.permutation(len(transcripts))[:50]]
    swapped = min((t for t in others if t != words), key=lambda t: abs(len(t) - len(words)))
    place, stranger = int(random.integers(len(words))), all_words[random.integers(len(all_words))]
    before, after = words[:place], words[place + 1 :]
    texts = [words, swapped, [*before, stranger, *after], [*before, stranger, *words[place:]]]
    results, where = [], None
    for text in [*texts, before + after]:
        try:
            alignment = model.align(audio, " ".join(text))
        except tiers.TiersError:
            results.append((True, False, False, False))
            continue
        if text is words and len(found := alignment["words"].labelled()) == len(words):
            where = found[place]
        worst = alignment.concerns[0] if alignment.concerns else None
        located = (
            where and worst and worst.start < where.end + 0.1 and worst.end > where.start - 0.1
        )
        results.append((False, "mismatch" in alignment, bool(worst), bool(located)))
    return results


results = np.array(list(parallel.run(trial, range(len(recordings)), description="aligning")))
rows = []
for case, (key, name) in enumerate(CASES.items()):
    shares = [f"{100 * share:.1f}" for share in results[:, case].mean(0)]
    rows.append([name, *shares[:3], "" if key in ("right", "swapped") else shares[3]])
header = ["transcript", "refused, %", "marked, %", "listed to check, %", "mistake listed first, %"]
print_table(f"{len(recordings)} recordings", header, rows)
