"""Rule files, where rules apply, their probabilities, and `align --rules`."""

import csv
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import soundfile
from commands import SENTENCE, copy_demo, make_corpus, run
from hypothesis import given, settings
from hypothesis import strategies as st

import tiers
from tiers import Annotation, Interval, Rules, Tier
from tiers.errors import FormatError, LexiconError, TiersError
from tiers.phonetics.phone_sets import ARPABET, CUSTOM, IPA, SAMPA
from tiers.variants.matching import SILENT, WORD_EDGE, Matcher
from tiers.variants.probability import logistic, prior_log_odds, refit

# The recording has `selfish`, so with this lexicon the first two rules applied and the others not.
MIS_SPELT = tiers.Lexicon.from_dict({"selfish": "M EH1 L F IH0 SH K", "to": "T UW1"})
RULES = Rules.from_text(
    "m: M > S / # _ EH1\nk: K > - / _ #\nsh: SH > N\nextra: - > M+AA1 / EH1 _ L+F\n"
    "lost: F > - / L _"
)


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    copy_demo("take")


@pytest.fixture(scope="module")
def model():
    return tiers.load()


def outcomes(rule, speech, written=ARPABET, **custom):
    """The string with each match applied. `|` parts words, and `.` is a pause."""
    marks = {"|": WORD_EDGE, ".": SILENT}
    symbols = f". | {speech} | .".split()
    matches = Matcher(Rules.from_text(f"r: {rule}"), written, **custom).matches(
        [marks.get(symbol, symbol) for symbol in symbols]
    )
    return [" ".join([*symbols[2:a], *result, *symbols[b:-2]]) for _, a, b, result in matches]


@pytest.mark.parametrize(
    ("rule", "speech", "expected"),
    [
        ("NG > N / _ #", "S IH1 NG IH0 NG", ["S IH1 NG IH0 N"]),
        ("ng -> n /_#", "S IH1 NG", ["S IH1 N"]),
        ("T D > - / consonant _ #", "OW1 L D | K AE1 T", ["OW1 L | K AE1 T"]),
        ("T > ∅ / _ # vowel", "AE1 T | IH1 T | S OW1", ["AE1 | IH1 T | S OW1"]),
        ("T > - / _ pause", "AE1 T | IH1 T | . | AE1 T | OW1", ["AE1 T | IH1 | . | AE1 T | OW1"]),
        ("R > - / vowel _ consonant #", "R AA1 R K AA1 R", ["R AA1 K AA1 R", "R AA1 R K AA1"]),
        ("HH > - / pause # _", "HH IY1 | HH AE1 D", ["IY1 | HH AE1 D"]),
        ("TH DH > F V", "TH IY1 DH", ["F IY1 DH", "TH IY1 V"]),
        ("AH > IH", "AH0 B AH1", ["IH0 B AH1", "AH0 B IH1"]),
        ("AH0 > - / B _", "B AH1 B AH0", ["B AH1 B"]),
        ("IH0+NG > AH0+N", "G OW1 IH0 NG", ["G OW1 AH0 N"]),
        ("- > T / N _ S", "P R IH1 N S", ["P R IH1 N T S"]),
        ("- > R / vowel _ vowel", "L AO1 | AE1 N D", ["L AO1 R | AE1 N D"]),
        ("T > ʔ / stressed _ unstressed", "AH0 T AA1 T AH0", ["AH0 T AA1 Q AH0"]),
        ("L > ɫ / vowel+L _", "AO1 L | L IY1", ["AO1 L | ɫ IY1"]),
        ("unstressed > - / # _", "AH0 B AW1 T", ["B AW1 T"]),
    ],
)
def test_where_rules_apply(rule, speech, expected):
    assert outcomes(rule, speech) == expected


def test_rules_in_other_phone_sets():
    assert outcomes("s > h / vowel _ consonant #", "ˈe s t a s", IPA) == [
        "ˈe h t a s",
        "ˈe s t a h",
    ]
    assert outcomes("a: > a", "t aː", IPA) == ["t a"]
    assert outcomes("NG > N / _ #", "s ɪ ŋ", IPA) == ["s ɪ n"]
    assert outcomes("TH > F", "T I t", SAMPA) == ["f I t"]
    assert outcomes("T > f", "T I t", SAMPA) == ["f I t"]
    custom = {"symbols": ["rr", "r", "a"], "vowels": ["a"]}
    assert outcomes("rr > r / vowel _", "rr a rr a", CUSTOM, **custom) == ["rr a r a"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("NG > N", "name"),
        ("a: NG N", "`>`"),
        ("a: NG > IH0 N", r"`\+`"),
        ("a: T > - / vowel", "one `_`"),
        ("a: T > vowel", "class"),
        ("a: - > T", "context"),
        ("a: T > T", "same"),
        ("a: T > - _ #", "result"),
    ],
)
def test_a_wrong_rule_is_named(line, cause):
    with pytest.raises(FormatError, match=f"mine.txt, line 3: .*{cause}"):
        Rules.from_text(f"# mine\nok: T > D\n{line}", "mine.txt")


def test_a_wrong_symbol_stops_the_run():
    Path("rules.txt").write_text("a: T > - / vowels _\n")
    with pytest.raises(LexiconError, match=r"rules\.txt, line 1: 'vowels'"):
        tiers.find_variants("take.wav", "rules.txt")


PIECES = [
    "a:",
    ":",
    ">",
    "/",
    "_",
    "#",
    "-",
    "+",
    " ",
    "\n",
    "T",
    "AH0",
    "ʔ",
    "vowel",
    "pause",
    ",",
]


@settings(max_examples=400)
@given(st.sampled_from(["", "a: ", "a: T > ", "a: - > T / "]), st.lists(st.sampled_from(PIECES)))
def test_any_text_gives_rules_or_a_clear_error(start, pieces):
    items = [SILENT, WORD_EDGE, "T", "AH0", WORD_EDGE, "T", WORD_EDGE, SILENT]
    with suppress(TiersError):
        for match in Matcher(Rules.from_text(start + " ".join(pieces)), ARPABET).matches(items):
            assert {WORD_EDGE, SILENT}.isdisjoint(items[match.start : match.stop])


def test_the_lexicons_reduced_forms_are_tokens_too(model):
    rules = tiers.read_rules("english")
    matcher = model.site_finder(rules).matcher
    for word, ending in (("going", "NG"), ("last", "T"), ("around", "D"), ("don't", "T")):
        [token] = model.aligner().tokens(word)
        assert {phones[-1] for phones in token.pronunciations} != {ending}
        assert {phones[-1] for phones in matcher.restored(token).pronunciations} == {ending}
    _, found = model.occurrences("take.wav", "talkin' " + SENTENCE, rules, force=True)
    assert [each.word for each in found if each.site.rule == "ing"] == ["talkin'"]


def test_the_sound_decides(model):
    table = tiers.find_variants("take.wav", RULES, model=model, lexicon=MIS_SPELT).to_frame()
    table = table[table.word == "selfish"].set_index("rule")
    assert table.probability[["m", "k"]].min() > 0.6
    assert table.probability[["sh", "extra", "lost"]].max() < 0.3
    assert table.loc["k", ["phones", "variant", "before", "position"]].tolist() == [
        "K",
        "-",
        "SH",
        7,
    ]


def test_the_winners_shape_the_alignment(model):
    Path("rules.txt").write_text("m: M > S / # _ EH1\nk: K > - / _ #\nsh: SH > N\n")
    tiers.write_lexicon(MIS_SPELT, "mine.dict")
    run("align", "take.wav", "-o", "out", "--rules", "rules.txt", "--lexicon", "mine.dict")
    direct = model.align("take.wav", SENTENCE, lexicon=MIS_SPELT, rules=RULES, syllables=True)
    for alignment in (tiers.read_annotation("out/take.TextGrid"), direct):
        assert " S EH1 L F IH0 SH " in (phones := " ".join(alignment["phones"].labels))
        assert "SH K" not in phones
    again = "align", "take.wav", "-o", "out", "--rules", "rules.txt", "--lexicon", "mine.dict"
    assert "1 by an earlier run" in run(*again).stderr
    Path("rules.txt").write_text("sh: SH > N\n")
    assert "earlier run" not in run(*again).stderr


@pytest.mark.parametrize("result", ["DX", "Q", "x"])
def test_results_that_english_lacks_are_judged_and_written(model, result):
    rules = Rules.from_text(f"r: K > {result} / # _")
    table = tiers.find_variants("take.wav", rules, model=model).to_frame()
    if model.composer or result != "x":
        assert table.probability.item() < 0.5
        shaped = model.align("take.wav", SENTENCE, rules=rules, base_rates={"r": 1})
        assert result in shaped["phones"].labels


def test_speakers_channels_and_subtitles(model):
    samples, rate = soundfile.read("take.wav")
    quiet, length = np.zeros_like(samples), len(samples) / rate
    soundfile.write("two.wav", np.block([[samples, quiet], [quiet, samples]]).T, rate)
    turns = [
        Tier(who, [Interval(at, at + length, SENTENCE)]) for who, at in (("A", 0), ("B", length))
    ]
    Annotation(turns, 2 * length).save("two.TextGrid")
    soundfile.write("long.wav", np.tile(samples, 8), rate)
    cues = (
        f"00:{5 * n:02}.000 --> 00:{5 * n + 5:02}.000\n<v {'AB'[n % 2]}>{SENTENCE}"
        for n in range(8)
    )
    Path("long.vtt").write_text("\n\n".join(["WEBVTT", *cues]))
    for name, times in (("two.wav", 2), ("long.wav", 8)):
        table = tiers.find_variants(name, RULES, model=model, lexicon=MIS_SPELT).to_frame()
        table = table[table.rule == "m"]
        assert table.speaker.tolist() == ["A", "B"] * (times // 2)
        assert np.allclose(np.diff(table.start), length, atol=0.1)
        assert table.probability.min() > 0.6


@pytest.mark.parametrize("rate", [0.02, 0.3, 0.9])
def test_base_rates_are_found_and_probabilities_calibrated(rate):
    random = np.random.default_rng(0)
    applied = random.random(4000) < rate
    evidences = 2 * random.normal(np.where(applied, 1, -1))  # the true ratio of two normals
    probabilities = logistic(evidences + prior_log_odds(evidences))
    assert abs(probabilities.mean() - applied.mean()) < 0.015
    assert abs(logistic(evidences).mean() - applied.mean()) > 0.05
    unsure = (probabilities > 0.2) & (probabilities < 0.8)
    assert abs(probabilities[unsure].mean() - applied[unsure].mean()) < 0.1


def test_a_refit_learns_a_coders_own_cue_and_does_not_flatter_itself():
    random = np.random.default_rng(0)
    cues, log_odds = random.normal(size=(400, 8)), random.normal(size=400)
    truth = cues[:, 3] > 0.5
    codes = np.where(np.arange(400) < 100, truth, np.nan)
    refitted, agreement = refit(log_odds, cues, codes)
    assert agreement.before < 0.65 < 0.88 < agreement.after
    assert np.mean((refitted > 0)[100:] == truth[100:]) > 0.88
    chance = [refit(log_odds[:20], cues[:20], random.integers(2, size=20) * 1.0) for _ in range(10)]
    assert np.mean([agreement.after for _, agreement in chance]) < 0.6


def test_a_coded_table_codes_the_rest():
    make_corpus("corpus", 8)
    Path("rules.txt").write_text("dh: DH > V\n")
    command = "variants", "corpus", "--rules", "rules.txt"
    run(*command, "-o", "first.csv")
    header, *rows = csv.reader(Path("first.csv").read_text().splitlines())
    assert header[:7] == ["audio", "speaker", "rule", "word", "start", "end", "probability"]
    assert len(rows) == 16 and {row[7] for row in rows} == {"0"}
    assert "no token is coded" in run(*command, "--coded", "first.csv", status=1).stderr
    for row in rows[:12]:
        row[4], row[8] = row[4].replace(".", ","), "Yes"  # as a spreadsheet in Germany saves it
    Path("coded.csv").write_text("\n".join(map(";".join, [header, *rows[::-1]])))
    result = run(*command, "--coded", "coded.csv")
    assert "100% of your 12 codes" in result.stderr and "0% before" in result.stderr
    again = [line.split("\t")[7:9] for line in result.stdout.splitlines()[1:]]
    assert again == [["1", "1"]] * 12 + [["1", ""]] * 4
    assert (
        "is an input" in run(*command, "--coded", "coded.csv", "-o", "coded.csv", status=1).stderr
    )


def test_workers_give_the_same_table():
    make_corpus("corpus", 3)
    one, two = (tiers.find_variants("corpus", "english", jobs=jobs).rows for jobs in (1, 2))
    assert one == two and len(one) > 15
