"""Finding words in unsegmented speech. docs/segmentation.md is the guide."""

from tiers.segmentation.baselines import RandomSegmenter, UtteranceSegmenter
from tiers.segmentation.collocations import CollocationSegmenter
from tiers.segmentation.methods import METHODS, Segmenter, segment, segmenter
from tiers.segmentation.reading import parse_utterances, read_utterances
from tiers.segmentation.scoring import SegmentationScores, Tally, chi_squared, score_words
from tiers.segmentation.srn import RecurrentSegmenter
from tiers.segmentation.utterances import Utterances

__all__ = [
    "METHODS",
    "CollocationSegmenter",
    "RandomSegmenter",
    "RecurrentSegmenter",
    "SegmentationScores",
    "Segmenter",
    "Tally",
    "UtteranceSegmenter",
    "Utterances",
    "chi_squared",
    "parse_utterances",
    "read_utterances",
    "score_words",
    "segment",
    "segmenter",
]
