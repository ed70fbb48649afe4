"""What the recipes for Huckvale's experiment share: its protocol, and the paper's figures."""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path

import tiers
from tiers.annotation import Annotation
from tiers.corpus import read_corpus
from tiers.paper.model import PaperModel
from tiers.paper.training import train_paper
from tiers.phonetics.lexicon import read_lexicon
from tiers.scoring import Scores

SYSTEMS = {"baseline": "Baseline", "hmm": "HMM", "mlp": "MLP"}
# Label accuracy, frames correct and phrases correct, from the paper's section 4.4.
PAPER = {
    "excitation": [(96.5, 91.9, 85.3), (86.1, 90.1, 50.4), (88.8, 92.6, 52.7)],
    "non-obstruent": [(92.8, 87.8, 63.8), (81.3, 84.6, 26.5), (75.6, 86.6, 15.3)],
    "obstruent": [(91.9, 89.8, 64.9), (79.8, 86.1, 29.3), (75.0, 85.6, 16.4)],
    "transition": [(89.0, 83.2, 39.6), (66.3, 68.6, 3.3), (72.9, 82.6, 5.3)],
}
MEASURES = ("label accuracy", "frames correct", "phrases correct")


class Experiment:
    """Models trained on `train.tsv`, and the words of another list with their reference labels."""

    def __init__(self, description: str | None, *, mlps: bool = True) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("corpus", type=Path, help="holds train.tsv, test.tsv and lexicon.txt")
        parser.add_argument("--words", default="test.tsv", help="the manifest to report on")
        options = parser.parse_args()
        lexicon = read_lexicon(options.corpus / "lexicon.txt")
        self.training = read_corpus(options.corpus / "train.tsv")
        self.model = train_paper(self.training, lexicon, mlps=mlps)
        recordings = read_corpus(options.corpus / options.words)
        self.sounds = [recording.load(rate=self.model.sample_rate) for recording in recordings]
        self.words = [str(recording.transcript()) for recording in recordings]
        self.references = list(map(self.model.reference, self.sounds, self.words, strict=True))
        # The paper counted its bigrams on the test words too.
        self.informed = self.model.with_bigrams_of(self.references)

    def decode(
        self, model: PaperModel, system: str, bigrams: bool | None = None
    ) -> list[Annotation]:
        return [model.decode(sound, system=system, bigrams=bigrams) for sound in self.sounds]

    def score(self, model: PaperModel, system: str, bigrams: bool | None = None) -> Scores:
        decoded = self.decode(model, system, bigrams)
        return tiers.score(self.references, decoded, tiers=model.tier_names)

    def main_scores(self) -> dict[str, Scores]:
        """The paper's three rows under its own protocol, and then with training bigrams only."""
        rows = {name: self.score(self.informed, system) for system, name in SYSTEMS.items()}
        for system, name in SYSTEMS.items():
            rows[f"{name}, training bigrams"] = self.score(self.model, system, bigrams=True)
        return rows


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n### {title}\n")
    for row in (header, ["---", *["---:"] * (len(header) - 1)], *rows):
        print("|", " | ".join(row), "|")


def beside(ours: float, papers: float | None) -> str:
    return f"{ours:.1f}" if papers is None else f"{ours:.1f} ({papers})"


def print_tier(
    title: str, tier: str, rows: dict[str, Scores], paper: Sequence[Sequence[float]]
) -> None:
    """Our percentages, with the paper's in brackets in the rows that it has."""
    cells = []
    for number, (system, scores) in enumerate(rows.items()):
        own = scores[tier]
        ours = own.label_accuracy, own.frames_correct, own.phrases_correct
        theirs = paper[number] if number < len(paper) else [None] * len(MEASURES)
        cells.append(
            [
                system,
                *map(beside, ours, theirs, strict=True),
                beside(own.boundary_agreement(), None),
            ]
        )
    print_table(title, ["system", *MEASURES, "boundaries within 20 ms"], cells)


def report_on(tier: str, description: str | None) -> None:
    """One tier's table, and what its HMMs and its MLP confuse."""
    rows = Experiment(description).main_scores()
    print_tier(tier.capitalize(), tier, rows, PAPER[tier])
    for system in ("HMM", "MLP"):
        print(f"\n{system}: reference by row, decoded by column\n")
        print(rows[system][tier].confusion_table())
