"""`realign`: what a person set stays, the rest follows, and nothing else is touched."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import soundfile
from commands import SENTENCE, copy_demo, run

import tiers
from tiers import Annotation, Interval, Tier
from tiers.realignment.edits import SAME_TIME

GRID = Path("out/take.TextGrid")


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    copy_demo("take")


@pytest.fixture(scope="module")
def model():
    return tiers.load()


def aligned(model, **options):
    assert not tiers.align_corpus("take.wav", "out", model=model, **options).failures
    return tiers.read_annotation(GRID)


def realigned(model, annotation, **options):
    annotation.save(GRID)
    assert not tiers.realign_corpus("take.wav", "out", model=model, **options).failures
    return tiers.read_annotation(GRID)


def move(tier, index, time):
    tier.starts[index] = tier.ends[index - 1] = time
    return time


def under(tier, word):
    return [each.label for each in tier if word.start <= each.start < word.end]


def assert_nested(annotation):
    assert set(annotation["words"].starts) <= set(annotation["phones"].starts)
    for tier in annotation:
        assert (tier.ends > tier.starts).all() and (tier.starts[1:] == tier.ends[:-1]).all()


@pytest.mark.parametrize("name", ["words", "phones"])
@pytest.mark.parametrize("options", [{}, {"ipa": True, "syllables": True, "said": True}])
def test_one_move_carries_the_other_tiers(model, name, options):
    before, edited = aligned(model, **options), tiers.read_annotation(GRID)
    word = before["words"].labels.index("selfish")
    old = before["words"].starts[word]
    time = move(edited[name], edited[name].starts.tolist().index(old), old + 0.0312345678)
    after = realigned(model, edited)
    assert_nested(after)
    assert after["words"].starts[word] == time
    # Voicing is measured, so it stays with the sound.
    assert all(time in t.starts and old not in t.starts for t in after if t.name != "voicing")
    for kind in {"words", "phones", "syllables"}.intersection(before.names):
        assert after[kind].labels == before[kind].labels
    start, end = before["words"].starts[word - 2], before["words"].ends[word + 1]
    for ours, theirs in zip(after, before, strict=True):
        assert {each for each in theirs if each.end < start or each.start > end} <= set(ours)
    assert tiers.read_annotation(Path(f"{GRID}.1.bak").rename("copy.TextGrid")) == edited


def test_changed_words_get_their_phones(model):
    wrong = SENTENCE.replace("rather selfish", "shellfish")
    edited = aligned(model, text=wrong, force=True)
    edited["words"].labels[edited["words"].labels.index("shellfish")] = "rather selfish"
    after, right = realigned(model, edited), model.align("take.wav", SENTENCE)
    assert_nested(after)
    ours, theirs = (each["words"].labelled() for each in (after, right))
    assert [word.label for word in ours] == [word.label for word in theirs]
    word = after["words"][after["words"].labels.index("selfish")]
    assert under(after["phones"], word) == ["S", "EH1", "L", "F", "IH0", "SH"]
    assert abs(word.start - right["words"].starts[right["words"].labels.index("selfish")]) < 0.03


@pytest.mark.parametrize(("label", "manner"), [("M", "nasal"), ("ɬ", None), ("huh?", None)])
def test_a_phones_new_label_stays(model, label, manner):
    edited = aligned(model)
    edited["phones"].labels[edited["phones"].labels.index("F")] = label
    after = realigned(model, edited)
    assert after["phones"].labels == edited["phones"].labels
    assert after["words"].labels == edited["words"].labels


def test_a_word_that_is_cleared_loses_its_phones(model):
    edited = aligned(model)
    index = edited["words"].labels.index("selfish")
    edited["words"].labels[index], word = "", edited["words"][index]
    after = realigned(model, edited)
    assert under(after["phones"], word) == [""]
    assert {word.start, word.end} <= set(after["words"].starts)


def test_a_boundary_moved_again_on_the_other_tier_goes_there(model):
    annotation = aligned(model)
    word = annotation["words"].labels.index("selfish")
    old = annotation["words"].starts[word]
    phone = annotation["phones"].starts.tolist().index(old)
    move(annotation["phones"], phone, old + 0.02)
    annotation = realigned(model, annotation)
    time = move(annotation["words"], word, old - 0.011)
    assert realigned(model, annotation)["phones"].starts[phone] == time


def edit_at_random(annotation, kept, random):
    """As Praat allows: a boundary moves between its neighbours, or comes or goes."""
    name = random.choice(["words", "phones", "phones", "manner", "voicing", "syllables"])
    tier, kind = (
        annotation[name],
        random.choice(["move", "label", "split", "join"], p=[0.6, 0.2, 0.1, 0.1]),
    )
    index = int(random.integers(1, len(tier)))
    if any(tier.starts[index] in times for times in kept.values()):
        return
    label = random.choice(
        {"words": ["cat", "so very", "", "(cough)"], "phones": ["T", "AY1", "", "?"]}.get(
            name, ["mine"]
        )
    )
    intervals, (left, right) = list(tier), tier[index - 1 : index + 1]
    if kind == "move":
        time = random.uniform(left.start + 1e-3, right.end - 1e-3)
        if abs(time - right.start) >= SAME_TIME:  # less is another program's rounding
            kept[name].add(move(tier, index, time))
    elif kind == "label":
        tier.labels[index] = str(label)
    elif kind == "split":
        kept[name].add(time := random.uniform(right.start + 1e-3, right.end - 1e-3))
        parts = Interval(right.start, time, right.label), Interval(time, right.end, str(label))
        intervals[index : index + 1] = parts
    else:
        intervals[index - 1 : index + 1] = [Interval(left.start, right.end, left.label)]
    if kind in ("split", "join"):
        annotation.tiers[annotation.names.index(name)] = tier.with_intervals(intervals)


@pytest.mark.parametrize("seed", range(20))
def test_no_boundary_that_a_person_set_ever_changes(model, seed):
    random, annotation = np.random.default_rng(seed), aligned(model, syllables=True, said=True)
    own = Tier.from_edges("notes", [0, 1.234567, annotation.duration], ["mine", ""])
    annotation.tiers.append(own)
    kept = {name: set() for name in annotation.names}
    for _ in range(4):
        # Slivers leave no room for an edit.
        for _ in range(random.integers(1, 7)):
            try:
                edit_at_random(annotation, kept, random)
            except ValueError:
                continue
        annotation = realigned(model, annotation)
        assert annotation["notes"] == own
        for tier in annotation:
            assert kept[tier.name] <= set(tier.starts), tier.name
            assert all(a.end == b.start and a.duration > 0 for a, b in pairwise(tier))


def test_the_result_still_counts_as_corrected(model):
    edited = aligned(model)
    run("realign", "take.wav", "--textgrids", "out")
    assert not list(Path("out").glob("*.bak"))
    time = move(edited["phones"], 3, edited["phones"].starts[3] + 0.007)
    edited.save(GRID)
    assert "Realigned 1 TextGrid" in run("realign", "take.wav", "--textgrids", "out").stderr
    result = GRID.read_bytes()
    assert "Realigned 0" in run("realign", "take.wav", "--textgrids", "out").stderr
    assert tiers.align_corpus("take.wav", "out", model=model).corrected == [GRID]
    assert GRID.read_bytes() == result
    assert tiers.with_corrections("take.wav", "out")[0].label_file == GRID
    table = tiers.measure_corpus("take.wav", textgrids="out").to_frame()
    assert np.isclose(table.start, time, atol=1e-4).any()


def test_a_receipt_of_the_first_release_is_enough(model):
    """It has lines of confidences.tsv for words and phones, and none for a noise."""
    before, edited = aligned(model, text=f"(cough) {SENTENCE}"), tiers.read_annotation(GRID)
    receipt = Path("out/.tiers/take.TextGrid.json")
    stored = json.loads(receipt.read_text())
    lines = Path("out/confidences.tsv").read_text().partition("\n")[2]
    stored["notes"] = {"job": "align", "audio": "../take.wav", "confidences": lines}
    receipt.write_text(json.dumps(stored))
    word = edited["words"].labels.index("selfish")
    time = move(edited["words"], word, edited["words"].starts[word] + 0.03)
    index = edited["manner"].starts.searchsorted(time + 0.02)
    burst = move(edited["manner"], index, edited["manner"].starts[index] + 0.0123456789012)
    after = realigned(model, edited)
    assert time in after["phones"].starts and burst in after["manner"].starts
    assert all(after[name][:5] == before[name][:5] for name in before.names)


def test_each_speaker_is_realigned_on_their_own_channel(model):
    samples, rate = soundfile.read("take.wav")
    quiet, length = np.zeros_like(samples), len(samples) / rate
    soundfile.write("take.wav", np.block([[samples, quiet], [quiet, samples]]).T, rate)
    Path("take.txt").unlink()
    turns = [
        Tier(who, [Interval(at, at + length, SENTENCE)]) for who, at in (("A", 0), ("B", length))
    ]
    Annotation(turns, 2 * length).save("take.TextGrid")
    before, edited = aligned(model), tiers.read_annotation(GRID)
    word = edited["B - words"].labels.index("selfish")
    time = move(edited["B - words"], word, edited["B - words"].starts[word] + 0.03)
    after = realigned(model, edited)
    assert time in after["B - phones"].starts
    assert all(
        after[name] == before[name] for name in before.names if " - " not in name or "A" in name
    )


def test_what_cannot_be_realigned_is_named_and_left_alone(model):
    edited = aligned(model)
    edited["words"].labels[edited["words"].labels.index("selfish")] = "shellfish"
    edited.save(GRID)
    content = GRID.read_bytes()
    Path("other.dict").write_text("shellfish ʃ ɛ l f i ʃ\nrather r a d a\n", encoding="utf-8")
    command = "realign", "take.wav", "--textgrids", "out"
    assert "the same --lexicon" in run(*command, "--lexicon", "other.dict", status=1).stderr
    Path("out/.tiers/take.TextGrid.json").unlink()
    assert "no record" in run(*command, status=1).stderr
    assert GRID.read_bytes() == content
