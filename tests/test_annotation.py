from tiers import Annotation, Interval, Tier, read_annotation


def test_each_speakers_tiers_are_found_again_in_a_textgrid(tmp_path):
    said = [Interval(0, 1, "a")]
    own = [
        Tier(name, said).of_speaker(speaker, named=True)
        for speaker in ("Ann - mother", "Bo")
        for name in ("Word", "phones")
    ]
    annotation = Annotation([*own, Tier("notes", said)], 1)
    annotation.save(tmp_path / "a.TextGrid")
    for each in (annotation, read_annotation(tmp_path / "a.TextGrid")):
        assert {speaker: found.names for speaker, found in each.by_speaker().items()} == {
            "Ann - mother": ["words", "phones"],
            "Bo": ["words", "phones"],
            "": ["notes"],
        }


def test_a_tier_keeps_its_speaker_and_channel():
    tier = Tier("phones", [Interval(0, 1, "a")], speaker="Ann", channel=2)
    grouped = Annotation([tier], 1).by_speaker()["Ann"]["phones"]
    for each in (tier[:1], tier.renamed("x"), tier.with_intervals([]), grouped):
        assert (each.speaker, each.channel) == ("Ann", 2)
