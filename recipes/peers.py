"""PocketSphinx and the Montreal Forced Aligner, driven as their own manuals show.

Neither is a dependency of tiers: `pip install pocketsphinx`, and MFA from conda-forge.
"""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import soundfile

import tiers
from tiers.phonetics.lexicon import cmudict

MFA_STAGES = """training:
  - monophone: {subset: 1000}
  - triphone: {subset: 2000}
  - lda: {num_leaves: 2500, max_gaussians: 15000}
  - sat: {num_leaves: 2500, max_gaussians: 15000}
"""


def plain_words(text: str) -> list[str]:
    return re.findall(r"[a-z']+", text.lower())


def stressless(phones: Iterable[str]) -> str:
    return re.sub(r"\d", "", " ".join(phones))


class Sphinx:
    """Its bundled US English model, at its default settings. It is lent our guessed words."""

    def __init__(self) -> None:
        from pocketsphinx import Decoder

        self.decoder = Decoder(lm=None, bestpath=False, loglevel="FATAL")

    def learn(self, words: Iterable[str]) -> None:
        for word in dict.fromkeys(words):
            if self.decoder.lookup_word(word) is None:
                phones = (cmudict().pronunciations(word) or [cmudict().guess(word)])[0]
                self.decoder.add_word(word, stressless(phones), update=False)

    def _hear(self, samples: np.ndarray) -> None:
        self.decoder.start_utt()
        pcm = (samples.clip(-1, 1) * 32767).astype("<i2")
        self.decoder.process_raw(pcm.tobytes(), full_utt=True)
        self.decoder.end_utt()

    def align(self, samples: np.ndarray, text: str) -> tiers.Tier:
        """The phones of 16 kHz samples; none if it finds no path."""
        self.learn(words := plain_words(text))
        try:
            self.decoder.set_align_text(" ".join(words))
            self._hear(samples)
            self.decoder.set_alignment()
            self._hear(samples)
        except RuntimeError:
            return tiers.Tier("phones")
        phones = self.decoder.get_alignment().phones()
        spans = ((p.start / 100, (p.start + p.duration) / 100, p.name) for p in phones)
        return tiers.Tier("phones", (tiers.Interval(*s) for s in spans if s[2][0] != "+"))

    def listen_for(self, words: list[str]) -> None:
        self.learn(words)
        arcs = [(0, 1, 1 / len(words), word) for word in words]
        self.decoder.add_fsg("words", self.decoder.create_fsg("words", 0, 1, arcs))
        self.decoder.activate_search("words")

    def recognize(self, samples: np.ndarray) -> str:
        self._hear(samples)
        return hypothesis.hypstr if (hypothesis := self.decoder.hyp()) else ""


def write_mfa_corpus(recordings: Iterable[tiers.Recording], folder: Path) -> None:
    """16 kHz WAV and .lab files in speakers' folders, which both aligners read."""
    for recording in recordings:
        path = folder / recording.speaker / f"{recording.audio.stem}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, recording.load(rate=16000).samples.clip(-1, 0.9999), 16000)
        path.with_suffix(".lab").write_text(str(recording.transcript()), encoding="utf-8")


def write_mfa_dictionary(path: Path) -> None:
    lines = (f"{entry.word}\t{stressless(entry.phones)}\n" for entry in cmudict().entries())
    path.write_text("".join(dict.fromkeys(lines)), encoding="utf-8")


def mfa(*arguments: object, root: Path) -> None:
    """Run the `mfa` on the path, with its working files under `root`."""
    environment = os.environ | {"MFA_ROOT_DIR": str(root)}
    subprocess.run(["mfa", *map(str, arguments)], env=environment, check=True, capture_output=True)


def train_mfa(corpus: Path, model: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_mfa_corpus(tiers.read_corpus(corpus), folder / "corpus")
        write_mfa_dictionary(dictionary := folder / "words.dict")
        (stages := folder / "stages.yaml").write_text(MFA_STAGES)
        arguments = folder / "corpus", dictionary, model, "--config_path", stages, "-j", 2
        mfa("train", *arguments, root=folder / "mfa")


def align_with_mfa(recordings: list[tiers.Recording], model: Path) -> list[tiers.Tier]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_mfa_corpus(recordings, folder / "corpus")
        write_mfa_dictionary(dictionary := folder / "words.dict")
        mfa("align", folder / "corpus", dictionary, model, folder / "out", root=folder / "mfa")
        grids = (folder / "out" / r.speaker / f"{r.audio.stem}.TextGrid" for r in recordings)
        return [
            tiers.read_annotation(grid)["phones"] if grid.exists() else tiers.Tier("phones")
            for grid in grids
        ]
