"""Stepping through an output folder's doubtful stretches in Praat."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import NamedTuple

import soundfile

from tiers.batch.doubts import Doubts
from tiers.batch.outputs import Output, file_digest, locked
from tiers.batch.ownership import _source as source_of
from tiers.batch.ownership import guard_reading
from tiers.batch.praat import Button, Window, find_praat, window
from tiers.corpus.folders import NOT_FOR_PRAAT
from tiers.errors import AudioError, FormatError, TiersError, warn
from tiers.files import PathLike, atomic_write
from tiers.formats import read_annotation
from tiers.io.audio import open_audio

_SOUNDS_KEPT = 4
_FIRST_VIEW = 5.0  # seconds of a recording that has no doubtful stretch


class Stretch(NamedTuple):
    confidence: float
    textgrid: Path
    start: float
    end: float
    label: str
    reason: str

    @property
    def key(self) -> list[float | str]:
        """How a receipt remembers that it has been checked."""
        return [self.start, self.end, self.reason]


@dataclass
class Review:
    """The stretches `checked` this time and still `left`, and the TextGrids that were changed."""

    checked: int = 0
    left: int = 0
    corrected: list[Path] = field(default_factory=list)
    failures: list[TiersError] = field(default_factory=list)


def review(
    folder: PathLike,
    *,
    again: bool = False,
    praat: PathLike | None = None,
    on_failure: Callable[[TiersError], None] = warn,
) -> Review:
    """Show each stretch that has not been checked yet, worst first, and save the corrections.

    `folder` is an output folder of `align`, or one TextGrid in it, which opens even if nothing
    in it is doubtful. With `again`, the stretches that were checked are shown too.
    """
    stretches = _stretches(Path(folder), again)
    result = Review()
    if not stretches:
        return result
    done: set[Stretch] = set()
    with window(find_praat(praat)) as shown:
        sounds, place = _Sounds(shown.folder), 0
        queue = stretches.copy()
        while place < len(queue):
            stretch = queue[place]
            try:
                sound = sounds.of(stretch.textgrid)
            except TiersError as error:
                result.failures.append(error)
                on_failure(error)
                place -= sum(each.textgrid == stretch.textgrid for each in queue[:place])
                queue = [each for each in queue if each.textgrid != stretch.textgrid]
                continue
            button = _visit(shown, sound, stretch, f"{place + 1} of {len(queue)}", result)
            if button is Button.STOP:
                break
            if button is Button.DONE:
                _mark_checked(stretch)
                done.add(stretch)
            place = max(place - 1, 0) if button is Button.BACK else place + 1
    result.checked, result.left = len(done), len(set(stretches) - done)
    return result


def _stretches(path: Path, again: bool) -> list[Stretch]:
    doubtful, whole, checked = [], [], set()
    for textgrid in [path] if path.is_file() else sorted(path.rglob("*.TextGrid")):
        notes = Output.at(textgrid).notes
        if "audio" not in notes:
            continue
        concerns = Doubts.from_notes(notes).concerns
        own = [Stretch(p, textgrid, start, end, text, why) for start, end, text, p, why in concerns]
        opening = Stretch(1.0, textgrid, 0.0, _FIRST_VIEW, "", "")
        checked |= {each for each in (*own, opening) if each.key in notes.get("reviewed", ())}
        doubtful += own
        whole.append((opening, Path(notes["audio"]).suffix.lower() in NOT_FOR_PRAAT))
    if not whole:
        raise FormatError(f"{path}: not a folder that `tiers align` wrote, nor a TextGrid in one")
    wanted = doubtful or [opening for opening, needs_decoding in whole if needs_decoding]
    left = sorted(each for each in wanted if again or each not in checked)
    return [whole[0][0]] if path.is_file() and not left else left


class _Sounds:
    """Recordings as we decode them, which is the time that the TextGrids keep."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._numbers = folder, count()
        self._latest: dict[Path, Path] = {}

    def of(self, textgrid: Path) -> Path:
        read_annotation(textgrid)  # Praat would halt at a damaged one.
        known = textgrid in self._latest
        self._latest[textgrid] = self._latest.pop(textgrid) if known else self._decode(textgrid)
        if len(self._latest) > _SOUNDS_KEPT:
            self._latest.pop(next(iter(self._latest))).unlink()
        return self._latest[textgrid]

    def _decode(self, textgrid: Path) -> Path:
        output = Output.at(textgrid)
        audio, decoded = source_of(output), self._folder / f"{next(self._numbers)}.wav"
        if not audio.is_file():
            raise AudioError(
                f"{textgrid}: its recording is no longer {audio}; align it again into this folder"
            )
        guard_reading(output, audio)
        with (
            open_audio(audio) as stream,
            soundfile.SoundFile(decoded, "w", stream.samplerate, stream.channels) as sound,
        ):
            for block in stream.blocks_in_order(2**15):
                sound.write(block)
        return decoded


def _visit(shown: Window, sound: Path, stretch: Stretch, progress: str, result: Review) -> Button:
    target = stretch.textgrid
    before, digest = read_annotation(target), file_digest(target)
    doubt = f"{stretch.reason} (confidence {stretch.confidence:.2f})" * bool(stretch.reason)
    lines = f"{target.stem} ({progress})", stretch.label, doubt
    span = min(stretch.start, before.duration), min(stretch.end, before.duration)
    answer = shown.show(sound, target, span, lines)
    if answer is None:
        return Button.STOP
    if read_annotation(answer.textgrid) != before:
        with locked(Output.at(target).folder):
            if file_digest(target) != digest:
                names = (target.with_stem(f"{target.stem}-reviewed-{n}") for n in count(1))
                target = next(each for each in names if not each.exists())
                warn(f"{stretch.textgrid}: changed while Praat had it; your version is {target}")
            with atomic_write(target) as temporary:
                temporary.write_bytes(answer.textgrid.read_bytes())
        result.corrected += [target] * (target not in result.corrected)
    return answer.button


def _mark_checked(stretch: Stretch) -> None:
    with locked(Output.at(stretch.textgrid).folder):
        output = Output.at(stretch.textgrid)
        if stretch.key not in (reviewed := output.notes.get("reviewed", [])):
            output.renew({"reviewed": [*reviewed, stretch.key]})
