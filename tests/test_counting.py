"""What training counts and ties, on alignments that are made up."""

import numpy as np
import pytest

from tiers.phonetics.default_tiers import default_tier_set
from tiers.phonetics.phones import describe
from tiers.search.product import STEP
from tiers.search.topology import CENTRE, LEADS, PAUSE_PHONE, TRAILS, build_topology
from tiers.training.counting import Tallies
from tiers.training.tying import tie_contexts

TOPOLOGY, INVENTORY = build_topology(default_tier_set(map(describe, "aiusfmnz")))
ALL = 2**TOPOLOGY.n_streams - 1
VOICING = 1 + INVENTORY.tiers.index("voicing")
PHONE = {name: INVENTORY.phones.index(name) for name in "aiusfmnz"} | {"#": PAUSE_PHONE}
UNIT = {name: int(TOPOLOGY.first_unit[phone]) for name, phone in PHONE.items()}


def said(phones, lengths=None, between=(0, ALL), units=UNIT):
    """Steps with so many frames at each centre, and at each junction these streams crossed."""
    string, rows = [units[phone] for phone in f"#{phones}#"], []
    for phone, unit, following in zip(f"#{phones}#", string, [*string[1:], None], strict=True):
        rows += [(unit, CENTRE, 0)] * (lengths or {}).get(phone, 4)
        rows += [(unit, following, crossed) for crossed in between if following is not None]
    return np.array(rows, STEP)


def centre(phone, stream=0):
    return TOPOLOGY.pdfs[UNIT[phone], CENTRE, 0, stream]


def test_a_state_stays_as_long_as_it_was_seen_to():
    fitted = Tallies(TOPOLOGY, [said("as", {"a": 10, "s": 2})] * 200).fitted()
    np.testing.assert_allclose(np.exp(fitted.leave[[centre("a"), centre("s")]]), [0.1, 0.5], 0.01)
    np.testing.assert_allclose((np.exp(fitted.stay) + np.exp(fitted.leave))[:-1], 1, 1e-5)


def test_priors_are_shares_of_a_stream():
    steps = said("as", {"a": 30, "s": 10})
    priors = np.exp(Tallies(TOPOLOGY, [steps] * 300).log_priors())
    np.testing.assert_allclose(np.add.reduceat(priors, TOPOLOGY.stream_edges[:-1]), 1, atol=0.03)
    assert priors[centre("a")] == pytest.approx(30 / len(steps), rel=0.01)
    assert 0 < priors[centre("m")] < 1e-3


@pytest.mark.parametrize(
    ("crossed", "way", "other"),
    [(1 << VOICING, LEADS, TRAILS), (ALL ^ 1 << VOICING, TRAILS, LEADS)],
)
def test_a_lag_is_cheap_only_the_way_that_it_was_seen(crossed, way, other):
    tallies = Tallies(TOPOLOGY, [said("as", between=(0, *[crossed] * 3, ALL))] * 200)
    voiced, voiceless = (TOPOLOGY.element[centre(phone, VOICING)] for phone in "as")
    costs = tallies.fitted().lag_cost[voiced, voiceless]
    assert costs[way] == pytest.approx(np.log(1 + 1 / 3), rel=0.05)  # geometric, with a mean of 3
    assert costs[other] > 5 * costs[way]
    weighted = tallies.fitted(np.array([0.4, 0.1, 0.2, 0.3], np.float32)).lag_cost
    np.testing.assert_allclose(weighted[voiced, voiceless], 0.1 * costs, 1e-5)


def test_what_was_forbidden_stays_so_and_nothing_else_is():
    fitted = Tallies(TOPOLOGY, [said("mas")]).fitted()
    for name in ("within", "across", "lag_cost"):
        assert np.array_equal(*(np.isfinite(getattr(each, name)) for each in (fitted, TOPOLOGY)))


def test_a_variant_is_favoured_only_where_it_was_heard():
    plain, silent = UNIT["z"], TOPOLOGY.element[centre("s", VOICING)]
    units = np.flatnonzero(TOPOLOGY.unit_phone == PHONE["z"])
    [devoiced] = units[TOPOLOGY.unit_elements[units, VOICING] == silent]
    heard = [said("azs", units=UNIT | {"z": devoiced}), said("aza")] * 50
    across = Tallies(TOPOLOGY, heard).fitted().across
    assert across[devoiced, UNIT["s"]] > across[plain, UNIT["s"]] + 1
    assert across[devoiced, UNIT["a"]] < across[plain, UNIT["a"]] - 1


def test_the_bigram_has_the_pairs_shares():
    bigram = np.exp(Tallies(TOPOLOGY, [said("as"), *[said("am")] * 3] * 100).bigram())
    np.testing.assert_allclose(bigram.sum(1), 1, 1e-5)
    np.testing.assert_allclose(bigram[PHONE["a"], [PHONE["s"], PHONE["m"]]], [0.25, 0.75], 0.02)
    assert bigram.min() > 0


def test_a_vowel_is_expected_to_be_long_only_where_it_was():
    heard = [said("as", {"a": 6}), said("az", {"a": 18})] * 50
    durations = Tallies(TOPOLOGY, heard).durations()
    pause, a, s, z = (TOPOLOGY.element[centre(phone)] for phone in "#asz")
    expected = np.exp(durations.before[pause, a] + durations.after[a, [s, z]])
    np.testing.assert_allclose(expected, [8, 20], 0.05)  # with a frame of each junction


def coarticulated(copies):
    """Fricatives sound alike, as do nasals, and a vowel's tail takes after its neighbour."""
    random, sounds = np.random.default_rng(0), np.zeros((len(TOPOLOGY.has_head), 3), np.float32)
    for phones, sound in {"a": (5, 0, 0), "sf": (0, 5, 0), "mn": (0, 0, 5)}.items():
        sounds[[UNIT[phone] for phone in phones]] = sound
    for phones in ["as", "am", "fi", "ni"] * copies:
        steps = said(phones)
        other = np.where(steps["right"] == CENTRE, steps["left"], steps["right"])
        yield sounds[steps["left"]] + sounds[other] + random.normal(0, 0.3, (len(steps), 3)), steps


def tails(topology, stream=0):
    return [topology.pdfs[UNIT["a"], UNIT[phone], 0, stream] for phone in "sfmn"]


def test_contexts_are_tied_by_how_the_neighbours_sound():
    tied = tie_contexts(TOPOLOGY, coarticulated(80), [2, 1, 1, 1])
    s, f, m, n = tails(tied)
    assert s == f != m == n  # though the vowel never came before f or n
    assert tied.n_pdfs == TOPOLOGY.n_pdfs + 4  # also the head of i, and both ends of the pause
    assert np.array_equal(tied.element[tied.pdfs], TOPOLOGY.element[TOPOLOGY.pdfs])


@pytest.mark.parametrize(("copies", "most"), [(10, 4), (80, 1)])
def test_nothing_is_split_without_the_frames_or_the_leave(copies, most):
    tied = tie_contexts(TOPOLOGY, coarticulated(copies), [most, 1, 1, 1])
    assert np.array_equal(tied.pdfs, TOPOLOGY.pdfs)
