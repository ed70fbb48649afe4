"""Measuring one recording."""

from collections.abc import Iterable, Mapping
from itertools import chain

from tiers.annotation import Annotation
from tiers.errors import AudioError
from tiers.files import PathLike
from tiers.formats import read_annotation
from tiers.io.audio import AudioSource, load_audio
from tiers.measurement.analysis import Analysis, Options, analyse, useful_rate
from tiers.measurement.pitch import PITCH_RANGE
from tiers.measurement.rows import Measurements, Tracks
from tiers.measurement.speakers import Speaker
from tiers.phonetics.phone_sets import PhoneSet

Speakers = Mapping[str | None, Speaker]


def measure(
    annotation: Annotation | PathLike,
    audio: AudioSource | None = None,
    *,
    sample_rate: int | None = None,
    channel: int | None = None,
    speaker: str | None = None,
    phone_set: str | PhoneSet | None = None,
    pitch_range: tuple[float, float] = PITCH_RANGE,
    formant_ceiling: float | None = None,
    timing: str = "signal",
) -> Measurements:
    """Measure every phone of an annotation or label file. Pauses get no row.

    `speaker` is the name for tiers that are no one's. Formants are chosen and normalised by this
    recording alone; `measure_corpus` uses all of a speaker's.
    """
    options = Options(phone_set, pitch_range, formant_ceiling, timing)
    if not isinstance(annotation, Annotation):
        annotation = read_annotation(annotation)
    source = annotation.audio if audio is None else audio
    if source is None:
        raise AudioError("measuring needs the recording: pass it as `audio`")
    rate = useful_rate(source, sample_rate)
    sound = load_audio(source, sample_rate=sample_rate, rate=rate, channel=channel)
    analyses = analyse(annotation, sound, speaker, options)
    speakers = {}
    for name in {each.speaker for each in analyses}:
        vowels = [each.vowels for each in analyses if each.speaker == name]
        speakers[name] = Speaker.fit(vowels.copy, sum(len(each.f0) for each in vowels))
    rows = rows_of(analyses, speakers, options)
    rows.tracks = tracks_of(analyses, speakers)
    return rows


def rows_of(analyses: Iterable[Analysis], speakers: Speakers, options: Options) -> Measurements:
    rows = (speakers[each.speaker].rows(each, options.ceilings) for each in analyses)
    return Measurements(sorted(chain.from_iterable(rows), key=lambda row: row.start))


def tracks_of(analyses: Iterable[Analysis], speakers: Speakers) -> Tracks:
    points = (speakers[each.speaker].tracks(each) for each in analyses)
    return Tracks(sorted(chain.from_iterable(points), key=lambda point: point.start))
