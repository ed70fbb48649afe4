"""Fit the weights that find bursts and voice onsets, and measure them on unheard speakers.

    python recipes/voice_onset.py CORPORA [--russian FESTVOX_RU_FOLDER]

Each speaker is measured with weights fitted to the others. The last lines are the weights fitted
to all, for tiers/measurement/releases.py.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr
import synthesis
from monos import print_table
from scipy.optimize import minimize

import tiers
from tiers.io.audio import Audio
from tiers.io.tables import read_table
from tiers.measurement.pitch import track_pitch
from tiers.measurement.releases import SHORTEST_LAG, CueWeights, Stop, StopCues, find_events

RATE = synthesis.RATE
SHIFT = 0.020  # how far the phone's edges are moved
SLIPS = 0.003  # the chance that a label is wrong, in fitting
PENALTY = 0.05
SONORANTS = tuple("aeiou") + ("l", "r", "w", "y", "m", "n")  # noqa: RUF005


class Token(NamedTuple):
    group: str
    speaker: str
    audio: Audio
    stop: Stop
    f0: float
    burst: float | None
    onset: float | None
    vot: float | None


def token(group, speaker, audio, pitch, stop, burst, onset, vot=None) -> Token:  # type: ignore[no-untyped-def]
    f0 = pitch.median(*stop.next_sonorant) if stop.next_sonorant else np.nan
    return Token(group, speaker, audio, stop, f0, burst, onset, vot or (onset and onset - burst))


def autovot(folder: Path) -> Iterator[Token]:
    """The stop that starts the fourth word, where the aligner puts it."""
    model = tiers.load()
    for _, row in read_table(folder / "all.tsv", ["audio"]):
        audio = tiers.load_audio(folder / row["audio"], rate=RATE)
        aligned = model.align(audio, row["text"])
        phones, word = aligned["phones"].labelled(), aligned["words"].labelled()[3]
        own, following = [(p.start, p.end) for p in phones if p.start >= word.start][:2]
        times = float(row["burst"]), float(row["voice_onset"])
        stop = Stop(own, next_sonorant=following)
        yield token("AutoVOT's /p b/", "1054", audio, track_pitch(audio), stop, *times)


def timit(folder: Path) -> Iterator[Token]:
    for recording in tiers.read_corpus(folder):
        audio = recording.load(rate=RATE)
        pitch = track_pitch(audio)
        phones = list(recording.read_labels(recording.audio.with_suffix(".phn"))["phones"])
        for closure, second, third in zip(phones, phones[1:], phones[2:], strict=False):
            if not closure.label.endswith("cl") and closure.label != "dx":
                continue
            released = second.label in (closure.label[0], "ch", "jh") and closure.label != "dx"
            last, following = (second, third) if released else (closure, second)
            span = following.start, following.end
            stop = Stop(
                (closure.start, last.end),
                next_stop=span if following.label.endswith("cl") else None,
                next_sonorant=span if following.label.startswith(SONORANTS) else None,
            )
            if following.label in ("epi", "ax-h"):
                stop = stop._replace(next_sonorant=None)
            burst = second.start if released else None
            onset = second.end if released and stop.next_sonorant else None
            group = "TIMIT's other stops"
            if not released:
                group = "flaps" if closure.label == "dx" else "unreleased stops"
            elif onset and len(second.label) == 1:
                group = "TIMIT's /p t k/" if second.label in "ptk" else "TIMIT's /b d g/"
            yield token(group, recording.speaker, audio, pitch, stop, burst, onset)


def synthetic(count: int, random: np.random.Generator, speaker: str) -> Iterator[Token]:
    kinds = {"prevoiced": (-0.14, -0.03), "short-lag": (0.004, 0.025), "long-lag": (0.025, 0.11)}
    for kind, limits in list(kinds.items()) * count:
        vot = random.uniform(*limits)
        samples, burst, onset = synthesis.stop(vot, random)
        audio = tiers.load_audio(samples, sample_rate=RATE)
        stop = Stop((burst - 0.07, onset), next_sonorant=(onset, onset + 0.2), pause=0.2)
        yield token(
            f"Synthetic, {kind}", speaker, audio, track_pitch(audio), stop, burst, onset, vot
        )


def russian(folder: Path) -> Iterator[Token]:
    """Stops before vowels, by the corpus's automatic labels."""
    for path in sorted(folder.glob("lab/*.lab"))[:40]:
        audio = tiers.load_audio(folder / "wav" / f"{path.stem}.wav", rate=RATE)
        pitch, phones = track_pitch(audio), list(tiers.read_annotation(path).tiers[0])
        for before, own, after in zip(phones, phones[1:], phones[2:], strict=False):
            if own.label in tuple("ptkbdg") and after.label[0] in "aeiouy":
                pause = before.duration if before.label in ("pau", "") else None
                stop = Stop(
                    (own.start, own.end), next_sonorant=(after.start, after.end), pause=pause
                )
                group = "/p t k/" if own.label in "ptk" else "/b d g/"
                yield token(group, "", audio, pitch, stop, None, None)


def shifted(each: Token, shifts: np.ndarray) -> Token:
    start, end = each.stop.span + shifts
    return each._replace(stop=each.stop._replace(span=(min(start, end - 0.02), end)))


def degraded(each: Token, random: np.random.Generator) -> Token:
    samples = synthesis.noisy(each.audio.samples, random.uniform(20, 45), random)
    samples = synthesis.telephone(samples) if random.random() < 0.3 else samples
    return each._replace(audio=replace(each.audio, samples=samples))


def slowed(each: Token, factor: float) -> Token:
    """The same stop from a larger speaker."""
    samples = soxr.resample(each.audio.samples, RATE, RATE * factor)
    stop = Stop(tuple(factor * np.array(each.stop.span)))
    stop = stop._replace(next_sonorant=tuple(factor * np.array(each.stop.next_sonorant)))
    times = (factor * time for time in (each.burst, each.onset, each.vot))
    audio = replace(each.audio, samples=samples)
    return Token(each.group, each.speaker, audio, stop, each.f0 / factor, *times)


class Examples:
    """Tokens' cues in arrays of one length, with the steps that count as right."""

    def __init__(self, tokens: list[Token]) -> None:
        cues = [StopCues(each.audio, each.stop, each.f0) for each in tokens]
        longest = max(len(each.steps) for each in cues)

        def padded(rows: Iterator[np.ndarray]) -> np.ndarray:
            return np.array([np.pad(r, [(0, longest - len(r)), (0, 0)]) for r in rows])

        tolerances = np.array([0.004 if "TIMIT" in each.group else 0.0015 for each in tokens])

        def near(name: str) -> np.ndarray:
            wanted = np.array([getattr(each, name) for each in tokens], float)
            return (abs(times - wanted[:, None]) <= tolerances[:, None]) & self.inside

        self.cues = [
            padded(getattr(each, name) for each in cues) for name in CueWeights._fields[:3]
        ]
        self.no_burst = np.array([each.no_burst for each in cues])
        times = padded(np.array([[c.seconds(step)] for step in c.steps]) for c in cues)[..., 0]
        self.inside = times > 0
        self.bursts, self.onsets = near("burst"), near("onset")
        self.unreleased = np.array([each.burst is None for each in tokens])
        self.speakers = np.array([each.speaker for each in tokens])
        self.paired = self.bursts.any(axis=1) & self.onsets.any(axis=1)
        self.cuts = np.cumsum([each.shape[2] for each in self.cues])

    def loss(self, flat: np.ndarray, shares: np.ndarray) -> tuple[float, np.ndarray]:
        """Minus the log probability of the right burst or of none, and of the right pair."""
        weights = np.split(flat, self.cuts)
        burst, onset, between = (c @ w for c, w in zip(self.cues, weights, strict=False))
        single, none = np.exp(burst), np.exp(self.no_burst @ weights[3])
        opening, closing = np.exp(burst - between), np.exp(onset + between)
        loss, slopes, none_slope = PENALTY * flat @ flat, np.zeros((3, *burst.shape)), 0 * none
        known = self.unreleased | self.bursts.any(axis=1)
        for sign, bursts, onsets, nones in (
            (1, self.inside, self.inside, 1),
            (
                -1,
                *(each + SLIPS * self.inside for each in (self.bursts, self.onsets)),
                self.unreleased,
            ),
        ):
            share = sign * shares * known
            total = (single * bursts).sum(axis=1) + none * nones + 1e-200
            loss += share @ np.log(total)
            slopes[0] += single * bursts * (share / total)[:, None]
            none_slope += none * nones * share / total
            share = sign * shares * self.paired
            a, b = (opening * bursts)[:, :-SHORTEST_LAG], (closing * onsets)[:, SHORTEST_LAG:]
            at_onset, at_burst = b * a.cumsum(axis=1), a * b[:, ::-1].cumsum(axis=1)[:, ::-1]
            total = at_onset.sum(axis=1) + 1e-200
            loss += share @ np.log(total)
            slopes[:2][0, :, :-SHORTEST_LAG] += at_burst * (share / total)[:, None]
            slopes[2, :, :-SHORTEST_LAG] -= at_burst * (share / total)[:, None]
            slopes[1:, :, SHORTEST_LAG:] += at_onset * (share / total)[:, None]
        parts = [np.tensordot(s, c, 2) for s, c in zip(slopes, self.cues, strict=True)]
        return loss, np.concatenate([*parts, none_slope @ self.no_burst]) + 2 * PENALTY * flat

    def fit(self, without: set[str]) -> CueWeights:
        # Only AutoVOT's labels were made to measure VOT, so they count for more.
        shares = np.where(self.speakers == "1054", 3.0, 1.0) * ~np.isin(
            self.speakers, list(without)
        )
        start = np.zeros(self.cuts[-1] + self.no_burst.shape[1])
        best = minimize(self.loss, start, (shares,), "L-BFGS-B", jac=True, tol=1e-6)
        return CueWeights(*np.split(best.x.round(2), self.cuts))


def timed(each: Token, weights: CueWeights) -> np.ndarray:
    """The burst, the end of the release, and the VOT."""
    _, burst, ended, voiced = np.array(
        find_events(each.audio, each.stop, each.f0, weights=weights), float
    )
    return np.array([burst, ended - burst, voiced - burst])


def report(title: str, tokens: list[Token], weights: dict[str, CueWeights]) -> None:
    rows = []
    for group in sorted({each.group for each in tokens if each.onset} - {"TIMIT's other stops"}):
        own = [each for each in tokens if each.group == group]
        found = np.array([timed(each, weights[each.speaker]) for each in own])
        errors = abs(found - [(each.burst, each.onset - each.burst, each.vot) for each in own])
        shares = [np.mean(errors[:, k] <= limit) for k in range(3) for limit in (0.005, 0.010)]
        shares += [np.mean(found[:, 2] < 0), np.isnan(found[:, 2]).mean()]
        rows.append([group, str(len(own)), *(f"{100 * share:.0f}" for share in shares)])
    measures = [f"{name} within {ms} ms" for name in ("burst", "lag", "VOT") for ms in (5, 10)]
    print_table(title, ["stops", "number", *measures, "negative", "empty"], rows)


def main(corpora: Path, festvox: Path | None) -> None:
    random = np.random.default_rng(0)
    real = [*autovot(corpora / "voice-onset"), *timit(corpora / "timit-sample")]
    # Two of AutoVOT's /b/s have their closure marked, not their release.
    sound = [each for each in real if not (each.speaker == "1054" and each.vot > 0.095)]
    taught = [*sound, *synthetic(50, random, "made for fitting")]
    taught += [slowed(each, random.uniform(1.1, 1.4)) for each in sound if each.speaker == "1054"]
    taught += [degraded(each, random) for each in taught]
    examples = Examples([shifted(each, random.uniform(-SHIFT, SHIFT, 2)) for each in taught])
    speakers = sorted({each.speaker for each in real} - {"1054"})
    weights = {"": examples.fit(set())}
    for fold in ({"1054"}, set(speakers[::2]), set(speakers[1::2])):
        weights |= dict.fromkeys(fold, examples.fit(fold))
    tested = [*real, *synthetic(50, random, "")]
    report("Percent, with the phone's edges as labelled or aligned", tested, weights)
    moved = [shifted(each, random.choice([-SHIFT, SHIFT], 2)) for each in tested]
    report("With each edge 20 ms early or late", moved, weights)
    in_noise = [degraded(each, random) for each in tested]
    report("In noise, and some over the telephone", in_noise, weights)
    for group in sorted({each.group for each in real}):
        bursts = [timed(each, weights[each.speaker])[0] for each in real if each.group == group]
        print(f"A burst is found in {np.mean(~np.isnan(bursts)):.0%} of {len(bursts)} {group}.")
    stops = list(russian(festvox)) if festvox else []
    for group in sorted({each.group for each in stops}):
        vots = np.array([timed(each, weights[""])[2] for each in stops if each.group == group])
        print(
            f"Russian {group}: {len(vots)} stops, {np.mean(vots < 0):.0%} negative, "
            f"{np.isnan(vots).mean():.0%} empty, median {1000 * np.nanmedian(vots):.0f} ms."
        )
    for name, values in weights[""]._asdict().items():
        print(f"{name}=np.array({values.tolist()}),")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--russian", type=Path, help="the folder with festvox-ru's wav and lab")
    options = parser.parse_args()
    main(options.corpora, options.russian)
