"""How well one annotation agrees with another, tier by tier. docs/scoring.md has the measures."""

import math
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import numpy as np
from numpy.typing import NDArray

from tiers.annotation import Annotation, Tier
from tiers.corpus.conversion import read_label_files
from tiers.corpus.utterances import with_standard_names
from tiers.errors import FormatError, TiersError
from tiers.files import PathLike, caseless
from tiers.phonetics.lexicon import headword
from tiers.phonetics.phone_sets import ARPABET, fold_timit, is_pause, phone_set_of
from tiers.util.clock import FRAMES
from tiers.util.edits import HRESULTS, LEVENSHTEIN, Costs, align_labels, index_at

__all__ = ["Scores", "TierScore", "align_labels", "phone_start_errors", "score"]

Labels = Annotation | PathLike | Sequence[Annotation] | Mapping[str, Annotation]
TOLERANCES = (0.010, 0.020, 0.050)


def _percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else math.nan


@dataclass
class TierScore:
    """One tier's counts over any number of recordings. The measures are in percent."""

    # By (reference, hypothesis) label, with None for the missing side of a deletion or insertion.
    confusions: Counter[tuple[str | None, str | None]] = field(default_factory=Counter)
    start_errors: list[float] = field(default_factory=list, repr=False)
    frames: int = 0
    right_frames: int = 0
    phrases: int = 0
    right_phrases: int = 0

    def add(self, reference: Tier, hypothesis: Tier, duration: float, start: float = 0.0) -> None:
        """Count one recording. Empty labels count as frames, but not as labels."""
        # Labels change only beside these frames, so each stands for those up to the next.
        first, last = FRAMES.frames([start, duration])
        edges = np.hstack([reference.starts, reference.ends, hypothesis.starts, hypothesis.ends])
        changes = np.add.outer(FRAMES.frames(edges), [-1, 0, 1])
        frames = np.unique(np.append(changes, [first, last]).clip(first, last))
        times = FRAMES.seconds(frames[:-1] + 0.5)
        self.frames += int(last - first)
        self.right_frames += int(
            np.diff(frames) @ (_at(reference, times) == _at(hypothesis, times))
        )
        reference, hypothesis = _labelled(reference), _labelled(hypothesis)
        pairs = _pairs(reference, hypothesis, HRESULTS)
        wanted, found = [*reference.labels, None], [*hypothesis.labels, None]
        self.confusions.update((wanted[i], found[j]) for i, j in pairs.tolist())
        self.phrases += 1
        self.right_phrases += wanted == found
        left, right = pairs[(pairs >= 0).all(axis=1)].T
        wanted_starts, found_starts = reference.starts[left], hypothesis.starts[right]
        # The start of the recording is no boundary that anyone placed.
        placed = (wanted_starts > 0) | (found_starts > 0)
        self.start_errors += (found_starts - wanted_starts)[placed].tolist()

    def _count(self, test: Callable[[str | None, str | None], bool]) -> int:
        return sum(count for pair, count in self.confusions.items() if test(*pair))

    @property
    def labels(self) -> int:
        return self._count(lambda wanted, _: wanted is not None)

    @property
    def correct(self) -> int:
        return self._count(lambda wanted, found: wanted == found)

    @property
    def insertions(self) -> int:
        return self._count(lambda wanted, _: wanted is None)

    @property
    def deletions(self) -> int:
        return self._count(lambda _, found: found is None)

    @property
    def substitutions(self) -> int:
        return self.labels - self.correct - self.deletions

    @property
    def label_accuracy(self) -> float:
        return _percent(self.correct - self.insertions, self.labels)

    @property
    def frames_correct(self) -> float:
        return _percent(self.right_frames, self.frames)

    @property
    def phrases_correct(self) -> float:
        return _percent(self.right_phrases, self.phrases)

    def boundary_agreement(self, tolerance: float = 0.020) -> float:
        """The share of paired labels that start within `tolerance` seconds of each other."""
        close = np.abs(self.start_errors) <= tolerance + 1e-9
        return _percent(int(close.sum()), len(close))

    def confusion_matrix(self) -> tuple[list[str | None], NDArray[np.int64]]:
        """The labels, with None last, and the counts: reference by row, hypothesis by column."""
        seen = {label for pair in self.confusions for label in pair if label is not None}
        labels = [*sorted(seen), None]
        return labels, np.array([[self.confusions[a, b] for b in labels] for a in labels])

    def confusion_table(self) -> str:
        labels, counts = self.confusion_matrix()
        header = ["", *map(str, labels[:-1]), "(deleted)"]
        names = [*header[1:-1], "(inserted)"]
        rows = ([name, *map(str, row)] for name, row in zip(names, counts, strict=True))
        return _aligned([header, *rows])


class Scores(dict[str, TierScore]):
    """Scores by tier name; prints as a table. `failures` says why recordings were left out."""

    columns = (
        *("tier", "labels", "label_accuracy", "frames_correct", "phrases_correct"),
        *(f"boundaries_{1000 * tolerance:.0f}ms" for tolerance in TOLERANCES),
    )

    def __init__(self) -> None:
        super().__init__()
        self.failures: dict[str, TiersError] = {}

    def rows(self) -> Iterator[tuple]:
        for name, each in self.items():
            measures = [each.label_accuracy, each.frames_correct, each.phrases_correct]
            measures += map(each.boundary_agreement, TOLERANCES)
            yield name, each.labels, *(round(measure, 1) for measure in measures)

    def __str__(self) -> str:
        cells = [[name, *(str(x).replace("nan", "-") for x in rest)] for name, *rest in self.rows()]
        return _aligned([self.columns, *cells])

    __repr__ = __str__


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ([row[0].ljust(first), *map(str.rjust, row[1:], widths, strict=True)] for row in rows)
    return "\n".join(map("  ".join, lines))


def _at(tier: Tier, times: NDArray[np.float64]) -> NDArray[np.object_]:
    return np.array([*tier.labels, ""], object)[index_at(tier, times)]


def _labelled(tier: Tier) -> Tier:
    kept = np.flatnonzero(list(map(bool, tier.labels)))
    labels = filter(None, tier.labels)
    return Tier.from_columns(tier.name, tier.starts[kept], tier.ends[kept], labels)


def _pairs(reference: Tier, hypothesis: Tier, costs: Costs) -> NDArray[np.int64]:
    guide = np.searchsorted(hypothesis.starts, np.sort(reference.starts))
    return align_labels(reference.labels, hypothesis.labels, costs=costs, guide=guide)


def _relabelled(tier: Tier, change: Callable[[str], str]) -> Tier:
    changed = {label: change(label.strip()) for label in set(tier.labels)}
    return Tier.from_columns(
        tier.name, tier.starts, tier.ends, map(changed.__getitem__, tier.labels)
    )


def _comparable_phones(reference: Tier, hypothesis: Tier) -> tuple[Tier, Tier]:
    """Phones without stress and pauses: folded if either side is ARPAbet, else as they are."""
    sets = phone_set_of(reference.labels), phone_set_of(hypothesis.labels)

    def plain(tier: Tier, side: int) -> Tier:
        own = sets[side]

        def respelt(label: str) -> str:
            phone = own.phone(label)
            if is_pause(label) or phone is None or own == sets[1 - side] or own == ARPABET:
                return "" if is_pause(label) else own.bare(label)
            return ARPABET.symbol(phone) if ARPABET in sets else phone.ipa

        tier = _relabelled(tier, respelt)
        return fold_timit(tier) if ARPABET in sets else tier

    return plain(reference, 0), plain(hypothesis, 1)


def _comparable(reference: Tier, hypothesis: Tier, exact: bool) -> tuple[Tier, Tier]:
    kind = "" if exact else reference.kind
    if kind == "phones":
        return _comparable_phones(reference, hypothesis)

    def plain(label: str) -> str:
        return label if kind != "words" else "" if is_pause(label) else headword(label)

    return _relabelled(reference, plain), _relabelled(hypothesis, plain)


def phone_start_errors(
    reference: Tier, hypothesis: Tier, *, signed: bool = False
) -> NDArray[np.float64]:
    """How far apart, in seconds, paired phones start; with `signed`, a late hypothesis is positive.

    Both sides are folded to stressless ARPAbet, lose their pauses, and are paired by edit
    distance, substitutions included. Errors are rounded to a nanosecond, so that `<= 0.02` holds
    for exactly 20 ms.
    """
    reference, hypothesis = map(_labelled, _comparable_phones(reference, hypothesis))
    pairs = _pairs(reference, hypothesis, LEVENSHTEIN)
    left, right = pairs[(pairs >= 0).all(axis=1)].T
    errors = np.round(hypothesis.starts[right] - reference.starts[left], 9)
    return errors if signed else np.abs(errors)


def score(
    reference: Labels,
    hypothesis: Labels,
    *,
    tiers: Iterable[str] | None = None,
    exact: bool = False,
    sample_rate: int | None = None,
) -> Scores:
    """Score the tiers that both sides have, or those named in `tiers`.

    Each side is an annotation, a list of them, a mapping from names to them, a label file or a
    folder of label files. Unless `exact`, differences of notation in `words` and `phones` are no
    errors. `sample_rate` is that of TIMIT files.
    """
    scores, names = Scores(), set(tiers or ())
    wanted = _by_name(reference, sample_rate, scores.failures)
    found = _by_name(hypothesis, sample_rate, scores.failures)
    single = len(wanted) == len(found) == 1 and not any(map(_is_folder, (reference, hypothesis)))
    partners = dict(zip(wanted, found, strict=True)) if single else _partners(wanted, found)
    for name, annotation in wanted.items():
        try:
            if name not in partners:
                raise FormatError(f"{name}: the hypothesis has no labels for this recording")
            for pair in _shared_tiers(name, annotation, found[partners[name]], names):
                tier_score = scores.setdefault(pair[0].name, TierScore())
                tier_score.add(*_comparable(*pair, exact), annotation.duration, annotation.start)
        except TiersError as error:
            scores.failures[name] = error
    if not scores:
        raise next(iter(scores.failures.values()), FormatError("there are no labels to score"))
    return scores


def _is_folder(labels: Labels) -> bool:
    return isinstance(labels, str | os.PathLike) and Path(labels).is_dir()


def _by_name(
    labels: Labels, sample_rate: int | None, failures: dict[str, TiersError]
) -> dict[str, Annotation]:
    if isinstance(labels, Annotation):
        return {"recording 1": labels}
    if isinstance(labels, Mapping):
        return dict(labels)
    if not isinstance(labels, str | os.PathLike):
        return {f"recording {number}": each for number, each in enumerate(labels, 1)}
    if not Path(labels).exists():
        raise FormatError(f"{labels}: there is no such file or folder")

    def fail(path: Path, error: TiersError) -> None:
        failures[str(path)] = error

    return dict(read_label_files(labels, sample_rate=sample_rate, on_failure=fail))


def _partners(wanted: Iterable[str], found: Iterable[str]) -> dict[str, str]:
    """Recordings pair by sub-folder and stem, or by the stem where it is unique on both sides."""
    partners: dict[str, str] = {}
    for key in (lambda name: caseless(PurePosixPath(name).name), caseless, str):
        ours, theirs = Counter(map(key, wanted)), Counter(map(key, found))
        unique = {key(name): name for name in found if ours[key(name)] == theirs[key(name)] == 1}
        partners |= {name: unique[key(name)] for name in wanted if key(name) in unique}
    return partners


def _shared_tiers(
    name: str, reference: Annotation, hypothesis: Annotation, only: set[str]
) -> list[tuple[Tier, Tier]]:
    wanted, found = (
        Annotation(with_standard_names(tier for tier in side if not tier.points), side.duration)
        for side in (reference, hypothesis)
    )
    only = {each for kind in only for each in [t.name for t in wanted.called(kind)] or [kind]}
    if missing := sorted(tier for tier in only if tier not in wanted or tier not in found):
        raise FormatError(f"{name}: the tier {missing[0]!r} is not on both sides")
    shared = [t for t in dict.fromkeys(wanted.names) if t in found and (t in only or not only)]
    if not shared:
        raise FormatError(
            f"{name}: no tier is on both sides; the reference has {', '.join(wanted.names)}, "
            f"and the hypothesis has {', '.join(found.names)}"
        )
    return [(wanted[tier], found[tier]) for tier in shared]
