"""How often the formants are right: in synthetic vowels, and in one woman's isolated words.

python recipes/formants.py CORPORA
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import soundfile
import synthesis
from monos import print_table

import tiers

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpora", type=Path)
options = parser.parse_args()

CEILINGS = {"default": None, "--formant-ceiling 5500": 5500}
random = np.random.default_rng(2027)
kinds = list(synthesis.MEANS) * 4
lists = [synthesis.vowel_list(synthesis.Voice.random(kind, random), 4, random) for kind in kinds]
truth = np.vstack([each.truth for each in lists])


def share_right(sounds: list[np.ndarray], ceiling: float | None, named: bool, apart: bool) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        for number, (sound, each) in enumerate(zip(sounds, lists, strict=True)):
            path = Path(scratch, f"{number:02}" * apart, f"{number:02}.wav")
            phones = each.labels["phones"].renamed("phones")
            phones.labels = phones.labels if named else ["V1V"] * len(phones)
            tiers.Annotation([phones], each.labels.duration).save(path.with_suffix(".TextGrid"))
            soundfile.write(path, sound, synthesis.RATE, "FLOAT")
        report = tiers.measure_corpus(scratch, textgrids=scratch, formant_ceiling=ceiling, jobs=1)
    return f"{100 * synthesis.are_right(report.to_frame()[['f1', 'f2']], truth).mean():.1f}"


clean = [each.samples for each in lists]
conditions = {
    "Clean": (clean, True, True),
    "White noise 30 dB down": ([synthesis.noisy(each, 30, random) for each in clean], True, True),
    "Telephone band": (list(map(synthesis.telephone, clean)), True, True),
    "One unknown label for all vowels": (clean, False, True),
    "All voices under one speaker's name": (clean, True, False),
}
rows = [
    [name, *(share_right(sounds, ceiling, *rest) for ceiling in CEILINGS.values())]
    for name, (sounds, *rest) in conditions.items()
]
print_table(f"F1 and F2 right, % of {len(truth)} synthetic vowels", ["", *CEILINGS], rows)

with tempfile.TemporaryDirectory() as aligned:
    words = options.corpora / "picture-words" / "all.tsv"
    tiers.align_corpus(words, aligned, jobs=1)
    for name, ceiling in CEILINGS.items():
        table = tiers.measure_corpus(words, textgrids=aligned, formant_ceiling=ceiling, jobs=1)
        vowels = table.to_frame().dropna(subset="f2")
        far = abs(vowels.f2 / vowels.groupby("ipa").f2.transform("median") - 1) > 0.3
        flagged, single = vowels.formant_doubt.notna(), vowels.ipa.str.len() == 1
        print(
            f"{name}: {far.mean():.1%} of {len(far)} F2s are over 30% from the vowel's median, "
            f"and {far[single].mean():.1%} of {single.sum()} monophthongs'. Flagged: "
            f"{flagged.mean():.1%}; of the rest, {far[~flagged].mean():.1%} are that far."
        )
