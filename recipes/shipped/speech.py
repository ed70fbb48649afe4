"""The training speech: its sound, pronunciations, voicing and latest labels."""

import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soundfile

import tiers
from tiers.acoustic.encoders import MelBands
from tiers.errors import TiersError
from tiers.frontend.log_mel import RATE
from tiers.measurement.pitch import track_pitch
from tiers.phonetics.lexicon import Lexicon, cmudict
from tiers.phonetics.phone_sets import IPA, PhoneSet
from tiers.phonetics.transcript import Token, tokenize

ENGLISH = "en"
CORPORA = ("librispeech", "english-voices", "british-words", "arctic-slt", "world")
KEPT_OUT = ("hu", "lt", "ta")  # whole languages, for tuning
# Epitran serves only languages that have no other source, and a spelling close to the sound.
EPITRAN = {"rw": "kin-Latn", "lg": "lug-Latn", "kab": "kab-Latn"}


@dataclass
class Utterance:
    audio: Path
    corpus: str
    language: str
    held_out: bool
    tokens: list[Token]
    phone_set: PhoneSet
    voiced: np.ndarray  # for each frame, from the signal alone
    pdfs: np.ndarray | None = None  # (frames, streams), -1 where the words did not fit
    frame_edges: np.ndarray | None = None  # where the boundary refiner put each, in frames
    word_edges: np.ndarray | None = None
    steps: np.ndarray | None = None
    said_as: np.ndarray | None = (
        None  # (phones, 2): the dictionary's, and the one heard, or a pause
    )

    def samples(self) -> np.ndarray:
        return soundfile.read(self.audio, dtype="float32")[0]


def is_held_out(speaker: str, language: str) -> bool:
    return language in KEPT_OUT or zlib.crc32(speaker.encode()) % 25 == 0


def read_speech(corpora: Path, work: Path, bands: MelBands) -> list[Utterance]:
    """Every utterance that can be pronounced. Its sound is copied, as Opus is slow to decode."""
    british = cmudict().overridden_by(tiers.read_lexicon(corpora / "british-words/lexicon.txt"))
    lexicons, utterances = {ENGLISH: [cmudict()]}, []
    for corpus in CORPORA:
        header, *lines = (corpora / corpus / "all.tsv").read_text(encoding="utf-8").splitlines()
        for number, line in enumerate(lines):
            row = dict(zip(header.split("\t"), line.split("\t"), strict=True))
            language = row.get("language", ENGLISH)
            if language not in lexicons:
                lexicons[language] = _lexicons(corpora / "world", language)
            choices = [british] if corpus == "british-words" else lexicons[language]
            try:
                lexicon = choices[number % len(choices)]
                tokens = [_toneless(t, lexicon.phone_set) for t in tokenize(row["text"], lexicon)]
            except IndexError, ZeroDivisionError, TiersError:
                continue
            copy = (work / "audio" / corpus / row["audio"]).with_suffix(".wav")
            if not copy.exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                sound = tiers.load_audio(corpora / corpus / row["audio"], rate=RATE)
                soundfile.write(copy, sound.samples.clip(-1, 1), RATE)
            held_out = is_held_out(row["speaker"], language)
            voiced = _voicing(tiers.load_audio(copy), bands)
            utterances.append(
                Utterance(copy, corpus, language, held_out, tokens, lexicon.phone_set, voiced)
            )
    return utterances


def _lexicons(world: Path, language: str) -> list[Lexicon]:
    """Where there are two, they take turns, as users bring both."""
    listed = world / "lexicons" / f"{language}.dict"
    found = [tiers.read_lexicon(listed, phone_set="ipa")] if listed.exists() else []
    if language in EPITRAN:
        import epitran

        rules, lines = epitran.Epitran(EPITRAN[language]), (world / "all.tsv").read_text("utf-8")
        texts = [line.split("\t")[3] for line in lines.splitlines() if f"\t{language}\t" in line]
        words = {word.strip('.,;:!?"“”«»').lower() for text in texts for word in text.split()}
        said = {word: [*filter(IPA.phone, rules.trans_list(word))] for word in sorted(words)}
        return [Lexicon.from_dict({w: p for w, p in said.items() if p}, phone_set=IPA)]
    try:
        spoken = Lexicon.for_language(language)
    except TiersError:
        return found
    return [*(spoken.overridden_by(each) for each in found), spoken]


def _toneless(token: Token, written: PhoneSet) -> Token:
    if written != IPA:
        return token
    bare = [[p.toneless.ipa for p in map(IPA.phone, each) if p] for each in token.pronunciations]
    return replace(token, pronunciations=tuple(map(tuple, bare)), guesses={})


def _voicing(audio: tiers.Audio, bands: MelBands) -> np.ndarray:
    """The mean of a pitch tracker's steady decision and the periodicity's prompt one."""
    odds = bands.cues(bands.frames(audio.samples)).voice_odds
    pitched = np.isfinite(track_pitch(tiers.load_audio(audio, rate=RATE // 2)).hertz)
    return ((np.resize(pitched, len(odds)) + 1 / (1 + np.exp(-odds))) / 2).astype(np.float16)
