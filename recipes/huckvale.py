"""Every table of Huckvale's paper: our percentages, with the paper's in brackets.

python recipes/huckvale.py MONOSYLLABLES
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from monos import PAPER, SYSTEMS, Experiment, beside, print_table, print_tier

from tiers.paper.joint import joint_decoder
from tiers.paper.words import WordList

PAPER_WITHOUT_BIGRAMS = [(58.9, 86.6, 1.1), (61.9, 87.0, 4.2), (88.8, 92.6, 52.7)]  # section 4.5
PAPER_MATCHER = {"baseline": 61, "hmm": 37, "mlp": 26}  # section 5.2
PAPER_VOCABULARY_GRAMMAR = 96
TIE_BREAKING_WEIGHT = 0.01  # some words have the same elements on all four tiers


def print_words(experiment: Experiment) -> None:
    model, sounds, words = experiment.model, experiment.sounds, experiment.words
    listed = WordList(model, words)

    def row(system: str, found: Iterable[str], paper: int | None = None) -> list[str]:
        right = [ours == said for ours, said in zip(found, words, strict=True)]
        return [system, beside(100 * float(np.mean(right)), paper)]

    rows = []
    for system, name in SYSTEMS.items():
        found = map(listed.closest_word, experiment.decode(experiment.informed, system))
        rows.append(row(f"{name}, tier-by-tier matcher", found, PAPER_MATCHER[system]))
    found = map(listed.baseline_word, sounds)
    rows.append(row("Baseline, vocabulary as grammar", found, PAPER_VOCABULARY_GRAMMAR))
    alone = replace(model, decoder=joint_decoder(model.systems, label_weight=TIE_BREAKING_WEIGHT))
    for name, joint in (("HMM tiers, joint search", alone), ("with the baseline's HMMs", model)):
        rows.append(row(name, (joint.recognize(sound, words).word for sound in sounds)))
    print_table("Words", ["system", "words correct"], rows)


if __name__ == "__main__":
    experiment = Experiment(__doc__)
    scores = experiment.main_scores()
    for tier, figures in PAPER.items():
        print_tier(tier.capitalize(), tier, scores, figures)
    plain = {name: experiment.score(experiment.model, key, False) for key, name in SYSTEMS.items()}
    print_tier("Excitation without bigrams", "excitation", plain, PAPER_WITHOUT_BIGRAMS)
    print_words(experiment)
