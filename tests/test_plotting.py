import io

import numpy as np
import pytest

from tiers.annotation import Annotation, Interval, Tier
from tiers.errors import TiersError
from tiers.plotting import plot

LABELS = ["ʃ", "", r"$\frac{a$", "ɔ̃ː"]
ANNOTATION = Annotation(
    [
        Tier.from_edges("$x_$", [0, 0.25, 0.5, 0.75, 1], LABELS),
        Tier("tones", [Interval(0.6, 0.6, "H*")], points=True),
    ],
    1,
)
TONE = np.sin(2 * np.pi * 2000 * np.arange(16_000) / 16_000) * (np.arange(16_000) > 8000)


def texts(panel):
    return [text.get_text() for text in panel.texts]


@pytest.mark.filterwarnings("error")
def test_labels_stay_text_and_have_their_glyphs():
    figure = plot(ANNOTATION, TONE, sample_rate=16_000, title="$^$", f0=True, formants=True)
    figure.savefig(io.BytesIO(), format="png")
    assert texts(figure.axes[2]) == list(filter(None, LABELS))
    assert texts(figure.axes[3]) == ["H*"]


def test_a_time_range_shares_one_axis_and_shows_the_sound_in_its_place():
    figure = plot(ANNOTATION, TONE, sample_rate=16_000, start=0.4, end=0.7, tiers=["tones"])
    assert [panel.get_xlim() for panel in figure.axes] == [(0.4, 0.7)] * 3
    image = figure.axes[1].images[0].get_array()
    assert image[:, -1].argmax() / (len(image) - 1) * 8000 == pytest.approx(2000, abs=40)
    onset = np.argmax(image[64] > image[64, -1] - 6) / image.shape[1]
    assert 0.4 + 0.3 * onset == pytest.approx(0.5, abs=0.002)


def test_a_long_annotation_says_that_labels_are_left_out():
    tier = Tier.from_edges("phones", np.arange(20_001) / 10, ["a", "b"] * 10_000)
    (panel,) = plot(Annotation([tier], 2000)).axes
    assert not panel.texts and "20,000 of the labels" in panel.get_title("right")


@pytest.mark.parametrize("options", [{"start": 2}, {"tiers": ["words"]}, {"max_frequency": 0}])
def test_impossible_requests(options):
    with pytest.raises(TiersError):
        plot(ANNOTATION, **options)


def test_a_kind_of_tier_is_every_speakers():
    names = "A - words", "A - phones", "B - phones"
    both = Annotation([Tier(name, [Interval(0, 1, "a")]) for name in names], 1)
    assert [panel.get_ylabel() for panel in plot(both, tiers=["phones"]).axes] == [*names[1:]]
