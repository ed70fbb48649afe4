"""Speakers, channels and transcripts from other tools, from the files to the TextGrid."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
from commands import SENTENCE, copy_demo, run
from needs import need
from pympi import Elan

import tiers
from tiers import Annotation, Interval, Tier
from tiers.batch.corrections import read_textgrid
from tiers.batch.demonstration import RECORDING
from tiers.corpus import speaker_tiers
from tiers.errors import FormatError, MismatchError, TiersError
from tiers.io.crosstalk import separated

FIRST, SECOND = "Unless to be rather cold-hearted,", "and rather selfish, is to be ill-disposed."
FRENCH = "sauf si la froideur est un défaut"
SAMPLES, RATE = soundfile.read(RECORDING)
END, BREAK = len(SAMPLES) / RATE, 2.3
SWAPPED = np.roll(SAMPLES, -round(BREAK * RATE))  # The second half of the sentence, then the first.


@pytest.fixture(scope="module")
def model():
    return tiers.load()


@pytest.fixture(scope="module")
def plain(model):
    return model.align(RECORDING, SENTENCE)


@pytest.fixture(autouse=True)
def _take(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("take.wav", SAMPLES, RATE)


def tier(name, *turns, **fields):
    return Tier(name, [Interval(*turn) for turn in turns], **fields)


def words(annotation):
    """The number of each speaker's words."""
    speakers = annotation.by_speaker().items()
    return {who: len(own["words"].labelled()) for who, own in speakers if "words" in own}


def starts(words):
    return np.array([word.start for word in words.labelled()])


def align(*arguments, source="."):
    """The TextGrid, with what its receipt knows, and the messages."""
    messages = run("align", source, "-o", "out", *arguments).stderr
    [recording] = tiers.read_corpus(source)
    return read_textgrid(Path("out"), recording), messages


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("crosstalk", [0, 0.3])
def test_overlapping_speakers_are_aligned_on_their_own_channels(plain, order, crosstalk):
    voices = np.c_[SAMPLES, SWAPPED]
    soundfile.write("take.wav", (voices + crosstalk * voices[:, ::-1]) * [0.2, 0.8], RATE)
    own = [tier("A", (0, END, SENTENCE)), tier("B", (0, END, f"{SECOND} {FIRST}"))]
    Annotation(own[::order], END).save("take.TextGrid")
    aligned, _ = align()
    assert words(aligned) == {"A": 12, "B": 12}
    assert (aligned["A - phones"].channel, aligned["B - phones"].channel) == (1, 2)
    assert np.median(abs(starts(aligned["A - words"]) - starts(plain["words"]))) < 0.011


def test_crosstalk_is_taken_out_of_a_channel():
    talking = np.repeat([[1, 0], [1, 1], [0, 1]], 5 * RATE, axis=0)
    voices = np.random.default_rng(0).normal(0, 0.1, talking.shape) * talking
    leaked = 0.3 * np.roll(voices[:, ::-1], 40, axis=0)
    cleaned = separated(tiers.load_audio(voices + leaked, sample_rate=RATE))[1].samples
    # One's own voice comes back faintly too, by way of the other microphone.
    wanted = voices[:, 0] - 0.3 * np.roll(leaked[:, 1], 40)
    assert np.std(cleaned - wanted) < 0.1 * np.std(leaked[:, 0])


def test_speakers_who_take_turns_get_the_nearer_microphone():
    near = np.where(np.arange(len(SAMPLES)) < BREAK * RATE, 1, 0.3)
    soundfile.write("take.wav", np.c_[SAMPLES * (1.3 - near), SAMPLES * near / 4], RATE)
    own = [tier("A", (0, BREAK, FIRST)), tier("B", (BREAK, END, SECOND))]
    Annotation(own, END).save("take.TextGrid")
    aligned, _ = align()
    assert (aligned["A - phones"].channel, aligned["B - phones"].channel) == (2, 1)


def test_a_plain_transcript_of_two_microphones_stays_on_the_mix(model):
    left = np.arange(len(SAMPLES)) < BREAK * RATE
    aligned = model.align(np.c_[SAMPLES * left, SAMPLES * ~left], SENTENCE, sample_rate=RATE)
    assert (words(aligned), aligned["words"].channel) == ({"": 12}, None)


@pytest.mark.parametrize(
    "files",
    [
        {
            "wav.scp": "take take.wav",
            "segments": f"a take 0 {BREAK} 1\nb take {BREAK} -1 0",
            "text": f"a {FIRST}\nb {SECOND}",
            "utt2spk": "a A\nb B",
        },
        {
            "all.csv": "Audio;Start;End;Speaker;Channel;Text\n"
            f"take.wav;0;2,3;A;2;{FIRST}\ntake.wav;00:02.3;;B;left;{SECOND}"
        },
    ],
)
def test_a_channel_that_the_corpus_names_wins(files):
    soundfile.write("take.wav", np.c_[SAMPLES, SAMPLES], RATE)
    for name, text in files.items():
        Path(name).write_text(text)
    source = "all.csv" if "all.csv" in files else "."
    aligned, _ = align(source=source)
    assert words(aligned) == {"A": 5, "B": 7}
    assert (aligned["A - words"].channel, aligned["B - words"].channel) == (2, 1)
    shutil.rmtree("out/.tiers")
    assert read_textgrid(Path("out"), *tiers.read_corpus(source))["A - words"].channel == 2


@pytest.mark.parametrize("name", ["Participant (reading task)", "Tone", "Phone", "notes"])
def test_a_tiers_name_alone_never_costs_a_speaker(name):
    transcript = Annotation([tier("Int", (0, BREAK, FIRST)), tier(name, (BREAK, END, SECOND))], END)
    transcript.save("take.TextGrid")
    assert words(align()[0]) == {"Int": 5, name: 7}
    assert speaker_tiers(transcript) == transcript.tiers


@pytest.mark.parametrize("force", [[], ["--force"]])
def test_tiers_that_are_not_speech_are_kept_and_named(force):
    others = [
        tier("Französisch", (0, END, FRENCH)),
        tier("keyword", (0, END, "selfish")),
        tier("A_notes", (0, END, "reads quickly here")),
        tier("phones", (0, 2.8, ""), (2.8, 2.9, "S"), (2.9, END, "")),
        tier("peaks", (1, 1, "H*"), points=True),
    ]
    Annotation([*others, tier("A", (0, END, SENTENCE))], END).save("take.TextGrid")
    aligned, messages = align(*force)
    assert words(aligned) == {"": 12}
    assert [each.labels for each in aligned.tiers[-6:-1]] == [each.labels for each in others]
    for rerun in (messages, align(*force)[1]):
        assert all(f"Did not align the tier '{each.name}'" in rerun for each in others)


def test_a_listener_who_cannot_be_heard_under_the_speaker_is_still_a_speaker():
    listener = tier("B", *((time, time + 0.4, "yeah") for time in (0.5, 1.5, 3, 4.2)))
    Annotation([tier("A", (0, END, SENTENCE)), listener], END).save("take.TextGrid")
    assert words(align()[0]) == {"A": 12, "B": 4}


@pytest.mark.parametrize("seconds", [0.2, END - BREAK], ids=["hurried", "long"])
def test_a_refused_turn_of_an_accepted_transcript_keeps_its_words_and_is_marked(model, seconds):
    text = "my grandmother keeps purple chickens in boxes"
    with pytest.raises(TiersError):
        model.align(SAMPLES[round(BREAK * RATE) :][: round(seconds * RATE)], text, sample_rate=RATE)
    own = [tier("A", (0, END, SENTENCE)), tier("B", (BREAK, BREAK + seconds, text))]
    aligned = model.align("take.wav", Annotation(own, END), speaker_tiers=["A", "B"])
    assert words(aligned) == {"A": 12, "B": 7}
    assert {word.confidence for word in aligned["B - words"].labelled()} == {0}
    [mark] = aligned["B - mismatch"].labelled()
    assert (mark.start, mark.end) == pytest.approx((BREAK, BREAK + seconds))
    assert mark.label == f"does not sound like this: {text}"


def test_elan_participants_dependent_tiers_and_time_origin(plain):
    soundfile.write("take.wav", np.pad(SAMPLES, (RATE, 0)), RATE)
    document = Elan.Eaf()
    document.add_linked_file("file:///film.mp4", mimetype="video/mp4", time_origin=9000)
    document.add_linked_file("file:///take.wav", time_origin=1000)
    document.add_linguistic_type("line", "Symbolic_Association", timealignable=False)
    for who, start, end, said in (("A", 0, 2300, FIRST), ("B", 2300, 5300, SECOND)):
        document.add_tier(f"one@{who}", part=who)
        document.add_annotation(f"one@{who}", start, end, "story.001")
        for name, text in ((f"two@{who}", FRENCH), (f"three@{who}", said)):
            document.add_tier(name, "line", parent=f"one@{who}")
            document.add_ref_annotation(name, f"one@{who}", start + 1, text)
    document.to_file("take.eaf")
    aligned, _ = align()
    assert words(aligned) == {"A": 5, "B": 7}
    assert starts(aligned["A - words"]) - 1 == pytest.approx(starts(plain["words"])[:5], abs=0.05)


def test_speaker_tier_settles_it_whatever_the_name():
    own = [tier("notes", (0, BREAK, FIRST)), tier("B", (BREAK, END, SECOND))]
    Annotation(own, END).save("take.TextGrid")
    aligned, messages = align("--speaker-tier", "notes")
    assert words(aligned) == {"": 5}
    assert "Did not align the tier 'B'" in messages


@pytest.mark.parametrize("first", [(0, 2.5), (0, END), (1, 1)])
def test_overlapping_and_empty_intervals_cost_no_word(first):
    rows = [(*first, FIRST), (2.15, 5.2, SECOND)]
    Path("take.txt").write_text("".join(f"R\tReader\t{a}\t{b}\t{text}\n" for a, b, text in rows))
    assert words(align()[0]) == {"Reader": 12}


def test_a_textgrid_with_preserved_times_is_moved_or_its_times_are_named(model, plain):
    extract = Annotation([tier("A", (60, 60 + END, SENTENCE))], 60 + END, start=60)
    extract.save("take.TextGrid")
    assert starts(align()[0]["words"]) == pytest.approx(starts(plain["words"]), abs=0.011)
    extract.start = 0
    with pytest.raises(MismatchError, match="times run from 60 to"):
        model.align("take.wav", extract)
    assert words(model.align("take.wav", extract, force=True)) == {"": 12}


def test_a_clip_may_be_listed_with_the_times_that_it_was_cut_at():
    Path("all.tsv").write_text(f"audio\tstart\tend\ttext\ntake.wav\t2\t{2 + END}\t{SENTENCE}")
    assert align(source="all.tsv")[0]["words"].labelled()[0].start < 1


def test_mfas_csv_is_a_transcript(plain):
    rows = [
        f"{each.start},{each.end},{each.label},{kind},{'AB'[each.start > BREAK]}\n"
        for kind in ("words", "phones")
        for each in plain[kind].labelled()
    ]
    Path("take.csv").write_text("Begin,End,Label,Type,Speaker\n" + "".join(rows))
    found = words(align()[0])
    assert (list(found), sum(found.values())) == (["A", "B"], 12)


SEGMENTS = [{"start": 0.9, "end": 1.4, "text": FIRST}, {"start": 1.4, "end": 4.4, "text": SECOND}]
SUBTITLES = {
    "take.srt": f"1\n0:00:00,900 --> 0:00:01,400\n<i>{FIRST}</i>\n\n"
    f"2\n0:00:01,400 --> 0:00:04,400\n{SECOND}\n",
    "take.transcript.vtt": f"WEBVTT\n\n00:00.900 --> 00:01.400\n{FIRST}\n\nNOTE not said\n\n"
    f"second\n00:01.400 --> 00:04.400 align:start\n{SECOND}\n",
    "take.json": json.dumps({"text": SENTENCE, "segments": SEGMENTS}),
    "take.tsv": f"start\tend\ttext\n900\t1400\t{FIRST}\n1400\t4400\t{SECOND}\n",
}


@pytest.mark.parametrize("name", SUBTITLES)
def test_subtitles_give_what_a_plain_transcript_gives(plain, name):
    Path(name).write_text(SUBTITLES[name])
    assert align()[0] == plain


def test_subtitles_say_who_speaks(plain):
    Path("take.srt").write_text(
        SUBTITLES["take.srt"].replace("<i>", "Ann Lee: ").replace(SECOND, f"Bo: {SECOND}")
    )
    aligned, _ = align()
    assert words(aligned) == {"Ann Lee": 5, "Bo": 7}
    for kind in ("words", "phones"):
        shared = aligned[f"Ann Lee - {kind}"].labelled() + aligned[f"Bo - {kind}"].labelled()
        assert shared == plain[kind].labelled()


def test_subtitles_of_two_microphones():
    soundfile.write("take.wav", np.c_[SWAPPED, SAMPLES], RATE)
    own = [tier("A", (0.9, 4.4, SENTENCE)), tier("B", (1, 4.5, f"{SECOND} {FIRST}"))]
    Annotation(own, END).save("take.vtt")
    aligned, _ = align()
    assert words(aligned) == {"A": 12, "B": 12}
    assert aligned["A - words"].channel == 2


def test_a_transcript_may_be_a_path_or_a_list_of_words(model, plain):
    copy_demo("take")
    assert model.align(RECORDING, Path("take.txt")) == plain
    assert model.align(RECORDING, SENTENCE.split()) == plain
    with pytest.raises(FormatError, match="not int"):
        model.align(RECORDING, 5)


def test_words_left_out_are_counted_and_force_keeps_them():
    own = tier("A", (0, 0.01, "far too many words"), (0.01, END, SENTENCE))
    Annotation([own], END).save("take.TextGrid")
    aligned, messages = align()
    assert words(aligned) == {"": 12}
    assert "left out 4 words" in messages
    aligned, messages = align("--force")
    assert words(aligned) == {"": 16}
    assert "left out" not in messages


def test_force_refuses_no_transcript():
    text = "My grandmother keeps six purple chickens in a wooden box."
    assert words(align("--force", "--text", text)[0]) == {"": 10}


def test_tier_chooses_what_is_written():
    own = [tier("A", (0, BREAK, FIRST)), tier("B", (BREAK, END, SECOND))]
    Annotation(own, END).save("take.TextGrid")
    aligned, _ = align("--tier", "words", "--tier", "phones")
    assert aligned.names == ["A - words", "A - phones", "B - words", "B - phones"]
    assert align("--tier", "syllables", "--tier", "B")[0].names == [
        "A - syllables",
        "B - syllables",
        "B",
    ]
    assert "no tier 'fones'" in run("align", ".", "-o", "out", "--tier", "fones", status=1).stderr


def test_a_video_is_aligned_and_review_is_recommended(plain):
    need(shutil.which("ffmpeg"), "no ffmpeg")
    film = ["-f", "lavfi", "-i", "color=s=16x16:r=1:d=5", "-c:v", "mpeg4", "-c:a", "aac"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", "take.wav", *film, "take.mp4"], check=True)
    aligned, messages = align("--text", SENTENCE, source="take.mp4")
    assert np.median(abs(starts(aligned["words"]) - starts(plain["words"]))) < 0.011
    assert "tiers review out" in messages


def test_recognize_picks_a_word_for_each_row_with_times(plain):
    rows = [word for word in plain["words"] if word.label in ("Unless", "selfish")]
    lines = "".join(f"take.wav,{word.start},{word.end}\n" for word in rows)
    Path("all.csv").write_text(f"audio,start,end\n{lines}")
    report = tiers.recognize_corpus("all.csv", ["selfish", "Unless", "banana"])
    assert [row[1:4] for row in report.rows] == [(w.start, w.end, w.label) for w in rows]
