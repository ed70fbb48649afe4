"""Each format's own rules, on files such as other programs and people write."""

import json
import unicodedata
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from commands import run
from hypothesis import given
from hypothesis import strategies as st
from praat import run_praat
from pympi import Elan

from tiers import (
    Annotation,
    Interval,
    Tier,
    TiersWarning,
    convert,
    read_annotation,
    read_corpus,
    score,
)
from tiers.errors import AudioError, FormatError, LimitError


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return contents(read_annotation(name))


def contents(annotation):
    return {t.name: [(i.start, i.end, i.label) for i in t.labelled()] for t in annotation}


def silence(path):
    soundfile.write(path, np.zeros(8000), 8000)


def test_htk_alternatives_quotes_and_levels():
    assert read("a.lab", "0 2000000 'two words'\n2000000 5000000 \\'em\n///\n0 5000000 no\n") == {
        "phones": [(0, 0.2, "two words"), (0.2, 0.5, "'em")]
    }
    numbers = read("a.lab", '0 1000000 w -10.0 1\n1000000 2000000 n -9\n2000000 3000000 t -1 "2"')
    assert numbers["words"] == [(0, 0.2, "1"), (0.2, 0.3, "2")]
    states = "0 1000000 s2 -1 k -3 CAT\n1000000 2000000 s3 -1\n2000000 3000000 s2 -1 ae -3\n"
    found = read("a.rec", states + "3000000 4000000 s2 -1 sil -1\n4000000 5000000 s3 -1\n")
    assert found["phones"] == [(0, 0.2, "k"), (0.2, 0.3, "ae"), (0.3, 0.5, "sil")]
    assert found["words"] == [(0, 0.3, "CAT")]


def test_ctm_alternatives_and_overlaps():
    rows = ["0 0.51 a", "* * <ALT_BEGIN>", "0.5 0.5 b", "* * <ALT>", "0.5 0.5 c", "* * <ALT_END>"]
    Path("a.ctm").write_text("".join(f"r A {row}\n" for row in [*rows, "1 0 d"]))
    assert "overlap" in run("convert", "a.ctm", "-o", "a.TextGrid").stderr
    assert contents(read_annotation("a.TextGrid")) == {
        "words": [(0, 0.505, "a"), (0.505, 1, "b"), (1, 1.001, "d")]
    }


@pytest.mark.filterwarnings("ignore::tiers.errors.TiersWarning")
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=12))
def test_no_overlap_loses_a_label(tmp_path_factory, spans):
    intervals = sorted(Interval(a, a + b, str(n)) for n, (a, b) in enumerate(spans))
    for name in ("a.TextGrid", "a.eaf", "a.segs"):
        Annotation([Tier("t", intervals)], 20).save(path := tmp_path_factory.getbasetemp() / name)
        [tier] = read_annotation(path)
        assert sorted(" ".join(tier.labels).split()) == sorted(each.label for each in intervals)
        assert (tier.ends > tier.starts).all() and (tier.starts[1:] >= tier.ends[:-1]).all()


def test_timits_overlapping_words_convert(corpora):
    with pytest.warns(TiersWarning, match="overlap"):
        paths = convert(corpora / "timit-sample", "out", on_failure=pytest.fail)
    assert len(paths) == 80
    for path in paths:
        original = corpora / "timit-sample" / path.relative_to("out").with_suffix(".wrd")
        wanted = sorted(read_annotation(original)["words"].labels)
        assert sorted(each.label for each in read_annotation(path)["words"].labelled()) == wanted


@pytest.mark.parametrize("start", [-0.5, 60])
@pytest.mark.parametrize("format", ["textgrid", "short-textgrid"])
def test_a_textgrid_keeps_its_start(tmp_path, start, format):
    run_praat(f'Create TextGrid: {start}, 61, "w", ""\nSave as text file: "{tmp_path}/a.TextGrid"')
    run("convert", "a.TextGrid", "-o", "b.TextGrid", "--to", format)
    script = 'a = Get start time\nb = Get start time of interval: 1, 1\nwriteInfo: a, " ", b'
    assert (
        run_praat(f'Read from file: "{tmp_path}/b.TextGrid"\n{script}').split() == [str(start)] * 2
    )


def test_elan_files_that_the_schema_allows():
    def aligned(key, first, last):
        slots = f'TIME_SLOT_REF1="{first}" TIME_SLOT_REF2="{last}"'
        return element("ALIGNABLE_ANNOTATION", key, slots)

    def element(tag, key, attributes):
        value = f"<ANNOTATION_VALUE>{key}</ANNOTATION_VALUE>"
        return f'<ANNOTATION><{tag} ANNOTATION_ID="{key}" {attributes}>{value}</{tag}></ANNOTATION>'

    part = 'ANNOTATION_REF="all"'
    text = f"""<ANNOTATION_DOCUMENT><LICENSE>Free</LICENSE><HEADER/><TIME_ORDER>
    <TIME_SLOT TIME_SLOT_ID="begin" TIME_VALUE="0"/><TIME_SLOT TIME_SLOT_ID="end" TIME_VALUE="900"/>
    <TIME_SLOT TIME_SLOT_ID="free"/></TIME_ORDER>
    <TIER TIER_ID="W" PARENT_REF="A">
    {element("REF_ANNOTATION", "two", part + ' PREVIOUS_ANNOTATION="one"')}
    {element("REF_ANNOTATION", "one", part)}</TIER>
    <TIER TIER_ID="A">{aligned("all", "begin", "end")}</TIER>
    <TIER TIER_ID="T" PARENT_REF="A">{aligned("y", "free", "end")}{aligned("x", "begin", "free")}
    </TIER><CONSTRAINT STEREOTYPE="Included_In"/></ANNOTATION_DOCUMENT>"""
    assert read("a.eaf", text) == {
        "W": [(0, 0.45, "one"), (0.45, 0.9, "two")],
        "A": [(0, 0.9, "all")],
        "T": [(0, 0.45, "x"), (0.45, 0.9, "y")],
    }


def test_the_elan_files_that_we_write():
    own = [Tier("a", [Interval(1, 2, "<x>")], speaker="Ann"), Tier("b", [Interval(0, 3, "y")])]
    Annotation(own, 3).save("a.eaf")
    theirs = Elan.Eaf("a.eaf")
    assert theirs.get_annotation_data_for_tier("a") == [(1000, 2000, "<x>")]
    assert theirs.get_parameters_for_tier("a")["PARTICIPANT"] == "Ann"
    assert list(theirs.timeslots.values()) == [0, 1000, 2000, 3000]
    assert ElementTree.parse("a.eaf").findtext("*/PROPERTY[@NAME='lastUsedAnnotationId']") == "2"


TURNS = {"Ann": [(0, 1.5, "café, he said"), (62, 63, "10")], "Bo": [(2, 3, "yes")]}
SAVED = {
    "fave.txt": "A\tAnn\t0\t1.5\tcafé, he said\nB\tBo\t2\t3\tyes\nA\tAnn\t62\t63\t10\n",
    "excel.txt": 'Interview\t\t\t\t\nID\tName\tFrom\tTo\tWords\nA\tAnn\t0\t1,5\t"café, he said"\n'
    "\t\t\t\t\nB\tBo\t2\t3\tyes\t\nA\tAnn\t1:02\t1:03\t10",
    "elan.txt": "t\tAnn\t0:00\t0\t0:01.5\t1.5\t0:01.5\t1.5\tcafé, he said\n"
    "Bo\t\t2\t3\t1\tyes\nt\tAnn\t62\t63\t1\t10\n",
    "fave.csv": 'A,Ann,0,1.5,"café, he said"\nB,Bo,2,3,yes\nA,Ann,62,63,10\n',
    "coraal.txt": "Line\tSpkr\tStTime\tContent\tEnTime\n1\tAnn\t0\tcafé, he said\t1.5\n"
    "2\tBo\t2\tyes\t3\n3\tAnn\t62\t10\t63\n",
    "zoom.vtt": "WEBVTT\n\n1\n00:00.000 --> 00:01.500\nAnn: café,\nhe said\n\n"
    "2\n00:02.000 --> 00:03.000\nBo: yes\n\n3\n01:02.000 --> 01:03.000\nAnn: 10\n",
    "teams.vtt": "WEBVTT - title\n\nSTYLE\n::cue {}\n\nid/1\n00:00.000 --> 00:01.500\n"
    "<v Ann>caf&eacute;, he said</v>\n\nid/2\n00:02.000 --> 00:03.000\n<v.loud Bo>yes\n\n"
    "01:02.000 --> 01:03.000\n<v Ann>10\n",
    "typed.srt": "1\n0:0:0,0-->0:0:1,5\n[Ann]: {\\an8}café, he said\n2\n"
    "00:00:02.000 --> 00:00:03.000\n\n[Bo]: <b>yes</b>\n\n\n3\n00:01:02,000 --> 00:01:03,000\n"
    "[Ann]: 10",
    "whisperx.json": json.dumps(
        {
            "segments": [
                {"start": start, "end": end, "text": f" {text}", "speaker": who}
                for who, turns in TURNS.items()
                for start, end, text in turns
            ]
        }
    ),
}


@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8-sig", "\r\n"), ("utf-16", "\r"), ("cp1252", "\n")]
)
@pytest.mark.parametrize("name", SAVED)
def test_transcripts_as_programs_and_people_save_them(name, encoding, ending):
    assert read(name, SAVED[name].replace("\n", ending), encoding) == TURNS


def test_audacitys_labels_are_utterances():
    silence("a.wav")
    Path("a.txt").write_text("0.1\t0.9\tso\n\\\t100\t200\n")
    assert contents(read_corpus(".")[0].transcript()) == {"labels": [(0.1, 0.9, "so")]}


def test_convert_counts_samples_as_the_recording_beside_the_labels_does():
    silence("a.wav")
    Path("a.phn").write_text("0 4000 s")
    assert contents(read_annotation(*convert("a.phn", "out"))) == {"phones": [(0, 0.5, "s")]}


def test_other_recognizers_json_and_rolling_captions():
    wanted = {"subtitles": [(0, 1, "one"), (1, 2, "two")]}
    pieces = wanted["subtitles"]
    cpp = [{"offsets": {"from": 1000 * a, "to": 1000 * b}, "text": text} for a, b, text in pieces]
    assert read("a.json", json.dumps({"transcription": cpp})) == wanted
    chunks = [{"timestamp": [a, b], "text": text} for a, b, text in pieces]
    assert read("a.json", json.dumps({"chunks": chunks})) == wanted
    rolling = "WEBVTT\n\n00:00.000 --> 00:01.000\n<00:00.100><c>one</c>\n\n"
    assert read("a.vtt", rolling + "00:01.000 --> 00:02.000\none\n<00:01.100><c>two</c>") == wanted


@pytest.mark.parametrize("name", ["a.srt", "a.vtt"])
def test_subtitles_round_trip_and_labels_stay_text(name):
    said = ["<i>x</i> &amp; {\\an8}", "1", "00:01,000 --> 00:02,000", "NOTE <laughs> a: b"]
    own = [Tier.from_edges("Ann", [0, 1, 2, 3, 3700.5], said), Tier("Bo", [Interval(1.5, 2, "x")])]
    Annotation(own, 3700.5).save(name)
    assert read_annotation(name).tiers == own


def test_words_before_a_colon_are_not_taken_for_a_speaker():
    text = "1\n0:00,0 --> 0:01,0\nHe said: go\n\n2\n0:01,0 --> 0:02,0\nShe replied: no\n"
    assert read("a.srt", text) == {"subtitles": [(0, 1, "He said: go"), (1, 2, "She replied: no")]}


def test_words_run_together_into_cues():
    words = Tier.from_edges("words", [0, 1, 2, 3, 4], ["a", "b", "", "c"])
    Annotation([words, Tier.from_edges("phones", [0, 4], ["AH"])], 4).save("a.srt")
    assert Path("a.srt").read_text() == (
        "1\n00:00:00,000 --> 00:00:02,000\na b\n\n2\n00:00:03,000 --> 00:00:04,000\nc\n\n"
    )


def test_prose_and_files_that_are_no_transcript_are_not_taken_for_tables():
    silence("a.wav")
    Path("a.json").write_text('{"microphone": "left"}')
    Path("a.csv").write_text("f0,f1\n1,2\n")
    assert read_corpus(".")[0].transcript() is None
    Path("a.txt").write_text("well, maybe, 10, 20, or more")
    assert read_corpus(".")[0].transcript() == "well, maybe, 10, 20, or more"


def test_mfas_csv_keeps_speakers_apart_and_convert_takes_several_tiers():
    rows = [f"0,1,x,{kind},{who}\n" for who in "AB" for kind in ("words", "phones", "other")]
    Path("a.csv").write_text("Begin,End,Label,Type,Speaker\n" + "".join(rows))
    run("convert", "a.csv", "-o", "a.TextGrid", "--tier", "phones", "--tier", "A - words")
    assert read_annotation("a.TextGrid").names == ["A - phones", "B - phones", "A - words"]
    assert "holds one tier" in run("convert", "a.csv", "-o", "a.ctm", status=1).stderr


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_returns_in_a_label_round_trip(name):
    annotation = Annotation([Tier.from_edges("t", [0, 1, 2], ["a\rb", "c\r\nd"])], 2)
    annotation.save(name)
    assert read_annotation(name) == annotation


def test_times_beyond_belief_are_refused_and_long_ones_cost_nothing():
    grid = '"ooTextFile" "TextGrid" 0 1e308 <exists> 0'
    for name, text in {"a.TextGrid": grid, "a.ctm": "r 1 1e308 1e308 x"}.items():
        with pytest.raises(LimitError, match=name):
            read(name, text)
    sides = (Annotation([Tier("t", [Interval(0, end, "x")])], 8e6) for end in (8e6, 2e6))
    assert score(*sides)["t"].frames_correct == 25


def test_accents_pair_whether_composed_or_not():
    decomposed = unicodedata.normalize("NFD", "é.wav")
    silence(decomposed)
    Path("é.txt").write_text("hello")
    Path("all.tsv").write_text(f"audio\n{decomposed}", encoding="utf-8")
    for source in (".", "all.tsv"):
        [recording] = read_corpus(source)
        assert (recording.transcript(), recording.load().duration) == ("hello", 1)


def test_a_bad_entry_of_a_kaldi_folder_or_manifest_costs_only_its_recording():
    silence("a.wav")
    Path("wav.scp").write_text(
        "good sph2pipe -f rif -p a.wav |\ngone x.wav\nbad a.wav\ntwice a.wav"
    )
    Path("segments").write_text("1 good 0 -1\n2 gone 0 -1\n3 bad 2 1\n4 twice 0 1\n5 stray 0 1")
    Path("text").write_text("1 hello\n4 one\n4 two")
    Path("all.csv").write_text("audio,start,end,text\na.wav,0,1,hello\nb.wav,soon,1,x\n")
    causes = {".": ["No such file", "before its start", "listed twice", "not in wav"]}
    for source, wanted in (causes | {"all.csv": ["line 3"]}).items():
        good, *others = read_corpus(source)
        assert list(*good.transcript()) == [Interval(0, 1, "hello")]
        for recording, cause in zip(others, wanted, strict=True):
            with pytest.raises(AudioError, match=cause):
                recording.load()


def test_a_broken_row_of_a_transcript_is_named():
    with pytest.raises(FormatError, match="line 4"):
        read("a.txt", SAVED["fave.txt"] + "words with no times")
    with pytest.raises(FormatError, match="line 1"):
        read("a.txt", SAVED["fave.txt"].replace("0", "n/a", 1))
    with pytest.raises(FormatError, match="line 2"):
        read("a.srt", "1\n00:00:01,000 --> soon\nhello")
