from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiers.annotation import Annotation, Tier
from tiers.errors import FormatError
from tiers.scoring import phone_start_errors, score
from tiers.util.edits import HRESULTS, LEVENSHTEIN, align_labels


def tier(name, labels, edges=None):
    labels = [label.strip("_") for label in labels.split()]
    return Tier.from_edges(name, edges or np.arange(len(labels) + 1) / 10, labels)


def annotation(*tiers):
    return Annotation(tiers, tiers[0].ends[-1])


def cost(pairs, one, other, costs):
    return sum(
        costs.gap if -1 in (i, j) else costs.substitution * (one[i] != other[j]) for i, j in pairs
    )


@given(
    st.text("abc", max_size=7), st.text("abc", max_size=7), st.sampled_from([HRESULTS, LEVENSHTEIN])
)
def test_alignment_is_the_cheapest(one, other, costs):
    @cache
    def least(a, b):
        if not a or not b:
            return costs.gap * len(a + b)
        paired = least(a[1:], b[1:]) + costs.substitution * (a[0] != b[0])
        return min(paired, least(a[1:], b) + costs.gap, least(a, b[1:]) + costs.gap)

    pairs = align_labels(one, other, costs=costs)
    assert cost(pairs, one, other, costs) == least(one, other)
    assert [i for i in pairs[:, 0] if i >= 0] == list(range(len(one)))
    assert [j for j in pairs[:, 1] if j >= 0] == list(range(len(other)))


def test_an_hour_with_a_long_omission():
    labels = np.random.default_rng(0).integers(40, size=40_000).astype(str)
    whole = Tier.from_edges("x", np.arange(40_001) / 10, labels)
    part = Tier("x", [*whole[:10_000], *whole[13_000:]])
    result = score(annotation(whole), annotation(part))["x"]
    assert (result.correct, result.deletions, result.insertions) == (37_000, 3_000, 0)


def test_measures_worked_by_hand():
    reference = annotation(tier("x", "a b c d"))
    hypothesis = annotation(tier("x", "a x c e d", [0, 0.12, 0.2, 0.3, 0.34, 0.4]))
    result = score([reference, reference], [hypothesis, reference])["x"]
    assert (result.labels, result.substitutions, result.insertions) == (8, 1, 1)
    assert result.label_accuracy == 75
    assert result.frames_correct == pytest.approx(100 * (80 - 10 - 4) / 80)
    assert result.phrases_correct == 50
    assert result.boundary_agreement(0.02) == pytest.approx(100 * 5 / 6)
    assert result.boundary_agreement(0.01) == pytest.approx(100 * 4 / 6)
    labels, counts = result.confusion_matrix()
    assert counts[labels.index("b"), labels.index("x")] == counts[-1, labels.index("e")] == 1
    assert "(inserted)" in result.confusion_table()


@pytest.mark.parametrize("ours", ["_ K AE1 T AH0 _", "sil kʰ ˈæ t ə sp"])
def test_notation_is_no_error(ours):
    timit = tier("phones", "h# kcl k ae dx ax h#", [0, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6])
    scores = score(annotation(timit), annotation(tier("Phone", ours)))
    assert list(scores.rows()) == [("phones", 4, *[100] * 6)]
    exact = score(annotation(timit), annotation(tier("phones", ours)), exact=True)
    assert exact["phones"].label_accuracy == 0


def test_phone_starts_pair_substitutions_and_drop_pauses():
    hand = tier("phones", "h# q ih tcl t epi s iy")
    ours = tier("phones", "_ IY1 T S", [0, 0.12, 0.27, 0.6, 0.8])
    assert phone_start_errors(hand, ours, signed=True).tolist() == [0.02, -0.03, 0]
    assert phone_start_errors(hand, ours).tolist() == [0.02, 0.03, 0]


def test_a_timit_folder_against_textgrids(tmp_path):
    for speaker, vowel in (("ann", "iy"), ("bob", "ow")):
        folder = tmp_path / "timit" / speaker
        folder.mkdir(parents=True)
        (folder / "SA1.PHN").write_text(f"0 1600 h#\n1600 3200 sh\n3200 4800 {vowel}\n")
        (folder / "SA1.WRD").write_text("1600 4800 she\n")
        ours = tier("phones", f"_ SH {vowel.upper()}1"), tier("words", "_ She", [0, 0.1, 0.3])
        annotation(*ours, tier("manner", "a b c")).save(tmp_path / "out" / speaker / "sa1.TextGrid")
    (folder / "SA2.PHN").write_text("0 1600 h#\n")
    (folder / "SA3.PHN").write_text("nonsense")
    scores = score(tmp_path / "timit", tmp_path / "out")
    assert sorted(scores.rows()) == [("phones", 4, *[100] * 6), ("words", 2, *[100] * 6)]
    assert sorted(name.rpartition("/")[2] for name in scores.failures) == ["SA2", "SA3.PHN"]


def test_nothing_to_compare_is_an_error():
    with pytest.raises(FormatError, match="the reference has x, and the hypothesis has y"):
        score(annotation(tier("x", "a")), annotation(tier("y", "a")))
    with pytest.raises(FormatError, match="no such file"):
        score("missing", "missing")


def test_a_kind_of_tier_is_every_speakers():
    both = annotation(*(tier(name, "a b") for name in ("A - words", "A - phones", "B - phones")))
    assert list(score(both, both, tiers=["phones"])) == ["A - phones", "B - phones"]
