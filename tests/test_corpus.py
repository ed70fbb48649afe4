import numpy as np
import pytest
import soundfile

from tiers import Annotation, Interval, Tier, limits, read_corpus
from tiers.corpus import speaker_tiers
from tiers.errors import AudioError, FormatError, LimitError
from tiers.files import read_text
from tiers.io.tables import read_table, write_table


def make(root, files):
    """Files with the given text; None stands for a second of audio at 8 kHz."""
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            soundfile.write(root / name, np.zeros(8000), 8000, format="WAV")
        else:
            (root / name).write_text(text, encoding="utf-8")
    return root


def summary(*inputs):
    return [(str(each.name), each.speaker, each.transcript()) for each in read_corpus(*inputs)]


def test_mfa_layout_and_which_file_wins(tmp_path):
    files = {"ann/a.wav": None, "ann/a.lab": "from lab", "ann/a.txt": "from txt"}
    files |= {"bo/b.1.WAV": None, "bo/b.1.lab": "0 5000000 x\n", "bo/B.1.TXT": "two\nlines\n"}
    files |= {"bo/c.flac": None, "bo/._c.flac": "macOS's litter", "bo/d.wav": None}
    files |= {"bo/d.lab": "10 20 thirty forty"}
    assert summary(make(tmp_path, files)) == [
        ("ann/a", "ann", "from lab"),
        ("bo/b.1", "bo", "two\nlines"),
        ("bo/c", "bo", None),
        ("bo/d", "bo", "10 20 thirty forty"),
    ]
    labels = [each.labels() for each in read_corpus(tmp_path)]
    assert labels[0] is None
    assert list(labels[1]["phones"]) == [Interval(0, 0.5, "x")]


def test_timit_layout_counts_samples_at_the_recordings_rate(tmp_path):
    files = {
        "WAV": None,
        "TXT": "0 8000 She.",
        "PHN": "0 2000 sh\n2000 8000 iy",
        "WRD": "0 8000 she",
    }
    make(tmp_path, {f"DR1/FCJF0/SA1.{suffix}": text for suffix, text in files.items()})
    assert summary(tmp_path) == [("DR1/FCJF0/SA1", "FCJF0", "She.")]
    labels = read_corpus(tmp_path)[0].labels()
    assert labels.names == ["words", "phones"]
    assert labels["phones"].ends.tolist() == [0.25, 1]


def test_librispeech_layout(tmp_path):
    make(tmp_path, {"19/198/19-198-0.flac": None, "19/198/19-198.trans.txt": "19-198-0 THE END\n"})
    assert summary(tmp_path) == [("19/198/19-198-0", "19", "THE END")]


def test_kaldi_folder_whose_commands_are_never_run(tmp_path):
    entries = f"u1 wav/a.wav\nu2 flac -c -d -s wav/b.flac |\nu3 touch {tmp_path}/ran |\n"
    files = {"data/wav.scp": entries, "data/text": "u1 one\nu2 two\n", "data/utt2spk": "u1 ann\n"}
    make(tmp_path, files | {"wav/a.wav": None, "wav/b.flac": None})
    assert summary(tmp_path / "data")[:2] == [("u1", "ann", "one"), ("u2", "data", "two")]
    _, piped, command = read_corpus(tmp_path / "data")
    assert piped.load().duration == 1
    with pytest.raises(AudioError, match="u3 is a command"):
        command.load()
    assert not (tmp_path / "ran").exists()


def test_kaldi_segments_become_a_tier_a_speaker(tmp_path):
    files = {"wav.scp": "r a.wav", "segments": "u1 r 0 0.5\nu2 r 0.4 -1", "a.wav": None}
    make(tmp_path, files | {"text": "u1 yes\nu2 no", "utt2spk": "u1 ann\nu2 bo"})
    assert read_corpus(tmp_path)[0].transcript().tiers == [
        Tier("ann", [Interval(0, 0.5, "yes")]),
        Tier("bo", [Interval(0.4, 1, "no")]),
    ]


def test_a_textgrid_is_utterances_or_labels(tmp_path):
    make(tmp_path, {"a.wav": None, "b.wav": None})
    tiers = [Tier(name, [Interval(0, 1, "she")]) for name in ("Ann", "My notes", "Word", "Phone")]
    Annotation(tiers[:2], 1).save(tmp_path / "a.TextGrid")
    Annotation(tiers[2:], 1).save(tmp_path / "b.TextGrid")
    utterances, aligned = read_corpus(tmp_path)
    assert utterances.labels() is None
    assert utterances.transcript().names == ["Ann", "My notes"]
    assert speaker_tiers(utterances.transcript()) == tiers[:1]
    assert (aligned.transcript(), aligned.labels().names) == ("she", ["words", "phones"])


def test_a_word_list_read_with_pauses_keeps_its_intervals(tmp_path):
    make(tmp_path, {"a.wav": None})
    listed = Annotation([Tier.from_edges("Word", [0, 0.3, 0.6, 1], ["pat", "", "bat"])], 1)
    listed.save(tmp_path / "a.TextGrid")
    assert read_corpus(tmp_path)[0].transcript() == listed


def test_linked_folders_are_followed_but_not_in_circles(tmp_path):
    make(tmp_path, {"a/x.wav": None})
    (tmp_path / "b").symlink_to(tmp_path / "a")
    (tmp_path / "a/loop").symlink_to(tmp_path)
    assert [name for name, *_ in summary(tmp_path)] == ["a/x", "b/x"]


MANIFESTS = [
    "audio\ttext\tspeaker\nx/a.wav\tcafé, he said\tann\n",
    'Audio,Text,Speaker\r\nx\\a.wav,"café, he said",ann\r\n',
    "My study, 2024;;\n;;\n SPEAKER ; Path ; Transcript\n;;\nann;x/a.wav;café, he said\n\n",
    'sep=,\r"audio","text","speaker",,\r"x/a.wav", "café,\nhe said", "ann",,\r',
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", MANIFESTS)
def test_manifests_as_people_save_them(tmp_path, text, encoding):
    (tmp_path / "m.csv").write_bytes(text.encode(encoding))
    assert summary(tmp_path / "m.csv") == [("x/a", "ann", "café, he said")]


def test_quotation_marks_in_plain_tsv_swallow_no_row(tmp_path):
    make(tmp_path, {"m.tsv": 'audio\ttext\na.wav\t"Go\nb.wav\thome"\n'})
    assert [text for *_, text in summary(tmp_path / "m.tsv")] == ['"Go', 'home"']


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.wav,hello\n", "no header line with the column audio"),
        ("audio,text\na.wav,well, hello\n", "line 2: more cells"),
        ('audio,text\na.wav,"hello\nb.wav,there\n', "quotation mark is not closed"),
        ("audio,file\na.wav,b.wav\n", "two columns mean 'audio'"),
    ],
)
def test_ambiguous_manifests_are_refused(tmp_path, text, cause):
    with pytest.raises(FormatError, match=cause):
        read_corpus(make(tmp_path, {"m.csv": text}) / "m.csv")


def test_a_bad_input_costs_the_others_nothing(tmp_path):
    make(tmp_path, {"a.wav": None, "a.txt": "hello", "m.tsv": "no header"})
    good, bad = read_corpus(sorted(tmp_path.iterdir()))
    assert good.transcript() == "hello"
    with pytest.raises(AudioError, match="no header line"):
        bad.load()


def test_no_two_recordings_share_a_name(tmp_path):
    make(tmp_path, dict.fromkeys(["p/x.wav", "q/x.wav", "r/y.wav", "r/Y.flac"]))
    make(tmp_path, {"lists/m.tsv": "audio\ttext\n../p/x.wav\tone\n../p/x.wav\ttwo\n"})

    def names(*inputs):
        return [str(each.name) for each in read_corpus(tmp_path / each for each in inputs)]

    assert names("p/x.wav", "q/x.wav", "p") == ["p/x", "q/x"]
    assert names("r") == ["Y_flac", "y_wav"]
    assert len(set(names("lists/m.tsv"))) == 2
    assert all(name.startswith("p/x") for name in names("lists/m.tsv"))


def test_limits_on_text(tmp_path, monkeypatch):
    make(tmp_path, {"a.wav": None, "a.txt": "word " * (limits.TRANSCRIPT_WORDS + 1)})
    with pytest.raises(LimitError, match="200,001 words"):
        summary(tmp_path)
    monkeypatch.setattr(limits, "TEXT_FILE_BYTES", 10)
    with pytest.raises(LimitError, match="bytes is past the limit"):
        read_text(tmp_path / "a.txt")


@pytest.mark.parametrize("text", ["é", "x\tə", "w\tʃ ŋ ɝ ː ˈ ʰ θ", "日本語", "@{}|\\ 3: @U"])
def test_short_utf8_is_not_taken_for_another_encoding(tmp_path, text):
    assert read_text(make(tmp_path, {"a.txt": text}) / "a.txt") == text


@pytest.mark.parametrize(("text", "encoding"), [("как дела", "cp1251"), ("你好，测试句子", "gbk")])
def test_other_alphabets_are_not_taken_for_western_text(tmp_path, text, encoding):
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    with pytest.raises(FormatError, match="save it as UTF-8"):
        read_text(tmp_path / "a.txt")


@pytest.mark.parametrize("text", ["Ça a été créé", "hääyöaie", "Þórður á ðæði", "“Ações…”—é ————"])
def test_western_text_is_read(tmp_path, text):
    (tmp_path / "a.txt").write_bytes(text.encode("cp1252"))
    assert read_text(tmp_path / "a.txt") == text


def test_text_in_a_table_is_no_formula(tmp_path):
    labels = ["=1+1", "+cmd", "-ing", "@SUM(A1)", "'=x", "@U", "-"]
    write_table(tmp_path / "t.csv", ["label", "n"], [(label, -1.5) for label in labels])
    lines = (tmp_path / "t.csv").read_text().splitlines()[1:]
    assert lines == [f"'{x},-1.5" for x in labels[:5]] + ["@U,-1.5", "-,-1.5"]
    assert [row.cells["label"] for row in read_table(tmp_path / "t.csv", ["label"])] == labels
