"""Aligning a folder's corrected TextGrids again, around the corrections."""

from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np

from tiers.annotation import Annotation, Interval, Tier
from tiers.batch.corrections import find_textgrid, read_textgrid
from tiers.batch.models import Models, Pronouncing
from tiers.batch.notes import Notes, confidences_in, intervals_of
from tiers.batch.outputs import FileState, Output, digest, file_digest, locked
from tiers.batch.report import Report, run_batch
from tiers.batch.settings import Lexicons, ModelSource
from tiers.corpus import Corpus, OnFailure, Recording, read_corpus
from tiers.errors import FormatError, OutputError, naming
from tiers.files import PathLike, atomic_write, read_bytes
from tiers.formats import textgrid
from tiers.formats.times import without_gaps
from tiers.phonetics.phone_sets import is_noise, is_pause
from tiers.realignment.edits import Edits, edges_of
from tiers.realignment.speaker import realigned

COLUMNS = ("textgrid", "copy")


def realign_corpus(
    corpus: Corpus,
    textgrids: PathLike,
    *,
    model: ModelSource = None,
    lexicon: Lexicons = None,
    phone_set: str | None = None,
    language: str | None = None,
    letters: PathLike | None = None,
    channel: int | None = None,
    phones: bool = False,
    jobs: int | None = None,
    on_failure: OnFailure | None = None,
) -> Report:
    """Align again around each word or phone that someone has corrected in the folder `textgrids`.

    What a person set stays exactly. The report has a row for each TextGrid that was rewritten,
    with the copy that was kept of it.
    """
    recordings, folder = read_corpus(corpus), Path(textgrids)
    if not folder.is_dir():
        raise FormatError(f"{textgrids}: not a folder; give the one that holds the TextGrids")
    pronouncing = Pronouncing(lexicon, phone_set, language, letters)
    models = Models.of(model, pronouncing, recordings, phones=phones)
    job, report = _Realigning(models, folder, channel, phones), Report(COLUMNS)
    with locked(folder):
        for _, paths in run_batch(
            job, recordings, report, jobs=jobs, description="realign", on_failure=on_failure
        ):
            report.rows += [paths] if paths else []
    return report


@dataclass(frozen=True)
class _Realigning:
    models: Models
    folder: Path
    channel: int | None
    phones: bool

    def __call__(self, recording: Recording) -> tuple[Path, Path] | None:
        output = find_textgrid(self.folder, recording)
        if output.state is FileState.UNTOUCHED:
            return None
        content = b"" if output.state is FileState.ABSENT else read_bytes(output.path)
        annotation = read_textgrid(self.folder, recording)
        if output.notes.get("job") != "align":
            raise FormatError(
                f"{output.path}: there is no record of `tiers align` writing it, so corrections "
                "cannot be told from the rest; keep the folder's hidden .tiers beside it"
            )
        model = self.models.for_recording(recording)
        aligner = model.aligner(phones=self.phones)
        kinds = {"syllables", "said", *aligner.tier_names}
        edits = _edits(annotation, output.notes, kinds)
        made: dict[int, Tier] = {}
        for own in edits.values():
            channel = self.channel or next(iter(own.values())).tier.channel
            load = partial(recording.load, rate=model.sample_rate, channel=channel)
            with naming(output.path):
                made |= {id(own[k].tier): tier for k, tier in realigned(aligner, load, own).items()}
        if not made:
            return None
        annotation.tiers = [made.get(id(tier), tier) for tier in annotation]
        copy = _replace(output, content, textgrid.render(annotation, output.path))
        every = [each for own in edits.values() for each in own.values()]
        # The receipt keeps the hash of what `align` wrote, so the file still counts as corrected.
        Output.at(output.path).renew(
            {
                "intervals": {
                    e.tier.name: intervals_of(made.get(id(e.tier), e.tier)) for e in every
                },
                "pinned": {each.tier.name: _pins(each) for each in every},
            }
        )
        return output.path, copy


def _pins(edits: Edits) -> list[float]:
    """On a tier that follows the sound, a person's label holds its interval's edges too."""
    if edits.tier.kind in ("words", "phones"):
        return edits.pins
    tier, chosen = edits.tier, edits.relabelled
    return sorted({*edits.pins, *tier.starts[chosen].tolist(), *tier.ends[chosen].tolist()})


def _edits(annotation: Annotation, notes: Notes, kinds: set[str]) -> dict[str, dict[str, Edits]]:
    """For each speaker, the edits on each tier that we made."""
    edits: dict[str, dict[str, Edits]] = {}
    for tier in annotation:
        speaker, kind = tier.speaker_and_kind()
        if kind not in kinds or tier.points or not tier or kind in edits.get(speaker, ()):
            continue
        pins = notes.get("pinned", {}).get(tier.name, ())
        written: Tier | None
        if stored := notes.get("intervals", {}).get(tier.name):
            written = Tier.from_edges("", *stored)
        elif "intervals" in notes or not (written := _from_confidences(tier, annotation, notes)):
            continue
        elif kind not in ("words", "phones"):
            # All that shows of a person here is a time with more digits than ours had.
            pins = [time for time in edges_of(tier).tolist() if time != round(time, 9)]
        # A TextGrid's tiers are padded to its own start and end.
        edges, labels = without_gaps(written, tier.starts[0], max(tier.ends[-1], written.ends[-1]))
        written = Tier.from_edges("", edges, labels)
        edits.setdefault(speaker, {})[kind] = Edits.of(tier, written, pins)
    return edits


def _from_confidences(tier: Tier, annotation: Annotation, notes: Notes) -> Tier | None:
    """Receipts of release 0.1 list only words and phones, and of those no noise."""
    rated, speaker = confidences_in(notes), tier.speaker_and_kind()[0]
    own = {
        name: rows for name, rows in rated.items() if Tier(name).speaker_and_kind()[0] == speaker
    }
    if tier.kind not in ("words", "phones"):
        return tier.with_intervals(tier) if own else None
    if tier.name not in rated:
        return None
    known = Tier("", [Interval(start, end, label) for start, end, label, _ in rated[tier.name]])
    noises = {
        (phone.start, phone.end)
        for other in annotation
        if other.speaker_and_kind() == (speaker, "phones")
        for phone in other.labelled()
        if is_noise(phone.label) or is_pause(phone.label)
    }
    unrated = [
        each
        for each in tier
        if (each.start, each.end) in noises
        and not np.any((known.starts < each.end - 1e-3) & (known.ends > each.start + 1e-3))
    ]
    return Tier("", sorted([*known, *unrated]))


def _replace(output: Output, content: bytes, text: str) -> Path:
    """Keep the person's version in a file whose name no command takes for a TextGrid's."""
    path = output.path
    names = (path.with_name(f"{path.name}.{n}.bak") for n in count(1))
    copy = next(name for name in names if not name.exists())
    with atomic_write(copy) as temporary:
        temporary.write_bytes(content)
    with atomic_write(path) as temporary:
        temporary.write_bytes(text.encode(errors="replace"))
        if file_digest(path) != digest(content):
            raise OutputError(f"{path}: was saved again meanwhile, and left as it is; run again")
    return copy
