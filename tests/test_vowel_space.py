import numpy as np
import pandas as pd
import pytest
from commands import run
from matplotlib.path import Path as Outline

import tiers
from tiers.errors import TiersError


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    rows = [
        (speaker, phone, ipa, stress, *random.normal((scale * f1, scale * f2), (30, 90)), None)
        for speaker, scale in (("Ann", 1.2), ("$Bo^$", 1))
        for phone, ipa, stress, f1, f2 in [
            ("IY1", "i", 1, 300, 2200),
            ("AA1", "ɑ", 1, 700, 1100),
            ("AH0", "ə", 0, 500, 1500),
        ]
        for _ in range(300)
    ]
    rows += [("Ann", "IY1", "i", 1, 9000, 9000, "outlier"), ("Ann", "S", "s", *[None] * 4)]
    frame = pd.DataFrame(
        rows, columns=["speaker", "phone", "ipa", "stress", "f1", "f2", "formant_doubt"]
    )
    return frame.assign(f1_lobanov=(frame.f1 - 500) / 200, f2_lobanov=(frame.f2 - 1500) / 400)


def means(panel):
    return {text.get_text(): tuple(np.round(text.get_position(), 6)) for text in panel.texts}


def test_means_and_ellipses_on_reversed_axes(table):
    bo, ann = tiers.plot_vowels(table).axes
    assert (bo.get_title(), ann.get_title()) == ("$Bo^$", "Ann")
    assert all(each.xaxis_inverted() and each.yaxis_inverted() for each in (bo, ann))
    own = table.query("speaker == 'Ann' and ipa == 'i' and f1 < 9000")[["f2", "f1"]]
    assert set(means(ann)) == {"i", "ɑ"} and means(ann)["i"] == pytest.approx(tuple(own.mean()))
    inside = Outline(ann.patches[0].get_xy()).contains_points(own)
    assert inside.mean() == pytest.approx(0.68, abs=0.06)


def test_choosing_what_is_drawn(table):
    (panel,) = tiers.plot_vowels(table, normalised=True, vowels=["IY", "ə"]).axes
    assert set(means(panel)) == {"i", "ə"} and means(panel)["i"][0] < 3
    (panel,) = tiers.plot_vowels(table, speakers=["Ann"], every_token=True).axes
    assert len(means(panel)) == 3 and panel.get_xlim()[0] > 9000
    with pytest.raises(TiersError, match="no formants for 'Cy'"):
        tiers.plot_vowels(table, speakers=["Cy"])


def test_a_table_as_a_spreadsheet_or_r_saves_it(table, tmp_path):
    table.to_csv(tmp_path / "t.csv", sep=";", decimal=",", na_rep="NA", encoding="utf-16")
    assert means(tiers.plot_vowels(tmp_path / "t.csv").axes[1]) == means(
        tiers.plot_vowels(table).axes[1]
    )
    (tmp_path / "t.csv").write_text("phone,f1,f2\na,700,high\n")
    with pytest.raises(TiersError, match="line 2: f2 is 'high'"):
        tiers.plot_vowels(tmp_path / "t.csv")


def test_the_command_replaces_only_its_own_picture(table, tmp_path):
    table.to_csv(tmp_path / "t.csv")
    command = "vowels", tmp_path / "t.csv", "-o", tmp_path / "v.svg"
    run(*command)
    run(*command, "--normalised", "--no-points")
    (tmp_path / "v.svg").write_text("my drawing")
    run(*command, status=1)
    assert (tmp_path / "v.svg").read_text() == "my drawing"
