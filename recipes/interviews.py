"""Two microphones, and subtitles with rough times: what they cost in words, boundaries and F0.

    python recipes/interviews.py TIMIT_SAMPLE [--minutes 60]

The interviews are synthetic, put together from the sample's sentences.
"""

import argparse
import tempfile
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import oaconvolve

import tiers
from tiers import Annotation, Interval, Tier
from tiers.corpus.utterances import moved
from tiers.scoring import phone_start_errors

RATE = 16000

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("timit", type=Path)
parser.add_argument("--minutes", type=float, default=60)
arguments = parser.parse_args()
model, random = tiers.load(), np.random.default_rng(0)
by_speaker: dict[str, list[tiers.Recording]] = {}
for each in tiers.read_corpus(arguments.timit):
    by_speaker.setdefault(each.speaker, []).append(each)


def joined(recordings: list[tiers.Recording]) -> tuple[np.ndarray, list[Interval], list[Tier]]:
    """The sentences end to end, their texts with their times, and their hand labels."""
    sounds, turns, labels, start = [], [], [], 0.0
    for recording in recordings:
        sounds.append((audio := recording.load(rate=RATE)).samples)
        turns.append(Interval(start, start + audio.duration, str(recording.transcript())))
        labels.append(Tier("phones", moved(recording.labels()["phones"], start)))
        start += audio.duration
    return np.concatenate(sounds), turns, labels


def errors(phones: Tier, turn: Interval, truth: Tier) -> np.ndarray:
    first, stop = phones.starts.searchsorted([turn.start, turn.end])
    return phone_start_errors(truth, phones[first:stop])


def within_20_ms(found: list[np.ndarray]) -> str:
    return f"{100 * np.mean(np.concatenate(found) <= 0.02):.1f}"


def echoes() -> np.ndarray:
    """A room: sound arrives after 4 ms, and as much again in echoes that last for 0.3 s."""
    tail = random.normal(size=4800) * np.logspace(0, -3, 4800)
    return np.r_[np.zeros(64), 1, tail / np.linalg.norm(tail)] / np.sqrt(2)


def talk_at_once(
    folder: Path, crosstalk: float | None, mono: bool = False, room: bool = False
) -> None:
    """Pairs of speakers, the second 6 dB louder. With no `crosstalk`, each has a file alone."""
    names = list(by_speaker)
    for pair in zip(names[::2], names[1::2], strict=True):
        sounds, turns, _ = zip(*(joined(by_speaker[name]) for name in pair), strict=True)
        size = max(map(len, sounds))
        voices = np.stack([np.pad(0.02 * s / s.std(), (0, size - len(s))) for s in sounds], axis=1)
        own = [Tier(name, said) for name, said in zip(pair, turns, strict=True)]
        if crosstalk is None:
            files = {name: (voices[:, n], [own[n]]) for n, name in enumerate(pair)}
        else:
            leaked = oaconvolve(voices, echoes()[:, None], axes=0)[:size] if room else voices
            heard = (voices + 10 ** (crosstalk / 20) * leaked[:, ::-1]) * [1, 2]
            heard = heard.mean(axis=1) if mono else heard
            files = {pair[0]: (heard, list(own[:: random.choice([1, -1])]))}
        for name, (sound, transcript) in files.items():
            (folder / name).mkdir(parents=True)
            soundfile.write(folder / name / "take.wav", sound, RATE, "FLOAT")
            Annotation(transcript, size / RATE).save(folder / name / "take.TextGrid")


def two_microphones(title: str, alone: dict, **recording: float | None) -> list[str]:
    with tempfile.TemporaryDirectory() as name:
        talk_at_once(corpus := Path(name, "corpus"), **recording)
        tiers.align_corpus(corpus, out := Path(name, "out"), model=model, jobs=1)
        table = tiers.measure_corpus(corpus, textgrids=out, jobs=1).to_frame()
        found, n_words, pitch = [], 0, []
        for path in out.rglob("*.TextGrid"):
            for who, own in tiers.read_annotation(path).by_speaker().items():
                if "phones" in own:
                    _, turns, labels = joined(by_speaker[who or path.parent.name])
                    found += map(errors, cycle([own["phones"]]), turns, labels)
                    n_words += len(own["words"].labelled())
    for who, rows in table[table.stress.notna() & table.f0.notna()].groupby("speaker"):
        middles, f0 = ((rows.start + rows.end) / 2).to_numpy(), rows.f0.to_numpy(float)
        times, wanted = alone.setdefault(who, (middles, f0))
        nearest = np.abs(times[:, None] - middles).argmin(axis=1)
        pitch += list(np.abs(f0[nearest] / wanted - 1) < 0.05)
    return [title, str(n_words), within_20_ms(found), f"{100 * np.mean(pitch):.1f}"]


def subtitles() -> list[list[str]]:
    """A cue for each sentence, with its speaker; starts and ends are off by up to a second."""
    everyone = [each for turn in zip(*by_speaker.values(), strict=True) for each in turn]
    seconds = sum(each.load().duration for each in everyone)
    count = round(60 * arguments.minutes / seconds * len(everyone))
    said = [everyone[n % len(everyone)] for n in range(count)]
    sound, turns, labels = joined(said)
    edges = np.array([0, *(turn.end for turn in turns)]) + random.uniform(-1, 1, count + 1)
    edges = np.sort(edges.clip(0)).tolist()
    cues: dict[str, list[Interval]] = {}
    for recording, turn, start, end in zip(said, turns, edges, edges[1:], strict=False):
        cues.setdefault(recording.speaker, []).append(Interval(start, end, turn.label))
    rows = []
    with tempfile.TemporaryDirectory() as name:
        paths = {kind: Path(name, f"take.{kind}") for kind in ("txt", "srt", "vtt")}
        paths["txt"].write_text("\n".join(turn.label for turn in turns))
        unnamed = Tier("cues", sorted(cue for own in cues.values() for cue in own))
        Annotation([unnamed], edges[-1]).save(paths["srt"])
        Annotation([Tier(*each) for each in cues.items()], edges[-1]).save(paths["vtt"])
        for title, path in zip(
            ("Plain text", "SRT", "WebVTT with speakers"), paths.values(), strict=True
        ):
            speakers = model.align(sound, path, sample_rate=RATE).by_speaker()
            phones = [speakers.get(each.speaker) or speakers[""] for each in said]
            found = list(map(errors, (own["phones"] for own in phones), turns, labels, strict=True))
            n_words = sum(len(own["words"].labelled()) for own in speakers.values())
            rows.append([title, str(n_words), within_20_ms(found)])
    return rows


def show(header: list[str], rows: list[list[str]]) -> None:
    for row in (header, ["---", *["---:"] * (len(header) - 1)], *rows):
        print("|", " | ".join(row), "|")
    print()


alone: dict = {}
conditions = [
    two_microphones("Each alone", alone, crosstalk=None),
    two_microphones("Two channels, no crosstalk", alone, crosstalk=-np.inf),
    two_microphones("Two channels, crosstalk at -20 dB", alone, crosstalk=-20),
    two_microphones("Two channels, crosstalk at -10 dB", alone, crosstalk=-10),
    two_microphones("The same, through a room", alone, crosstalk=-10, room=True),
    two_microphones("Mixed to one channel", alone, crosstalk=-np.inf, mono=True),
]
columns = ["words", "phone starts within 20 ms, %"]
show(["recording", *columns, "vowels with F0 within 5% of alone, %"], conditions)
show(["transcript", *columns], subtitles())
