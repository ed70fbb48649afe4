"""The sizes and rates of training, which by default follow the size of the corpus."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tiers.search.topology import Topology
from tiers.training.augmentation import Distortion

LARGE_CORPUS = 300_000  # frames; 50 minutes


@dataclass(frozen=True)
class Settings:
    """The defaults are those for a few hundred words; `for_corpus` gives those for any size."""

    # The network
    context: tuple[int, ...] = (1, 2, 4, 6, 9)  # edges of the frame ranges that it sees each way
    components: int = 128  # of that input, which training keeps
    hidden: tuple[int, ...] = (160, 160, 160)
    phone_contexts: int = 1  # the most pdfs for the head, or the tail, of one subphone
    tier_contexts: int = 1  # and of one tier element
    phone_weight: float = 0.35  # the phones' share of a frame's score; the tiers split the rest
    doubt: float = 0.75  # see Ranking; a model of one voice fits its words closely
    # Learning
    frames: int = 5_000_000  # distorted frames shown to the network in all
    passes: int = 1  # over each pool of them
    batch_size: int = 256
    rate: float = 3e-3
    weight_decay: float = 1e-4
    balance: float = 0.65  # from 0, states as they come, to 1, all equally often
    mixup: float = 0.6
    loyalty: float = 0.0  # in adaptation, the share of each target that the old network sets
    masked_bands: int = 4  # at most, in half of the frames
    # Distortion
    speed_range: float = 0.06
    longest_stretch: float = 1.2
    clean_share: float = 0.55  # copies with no room, noise or filter

    @classmethod
    def for_corpus(cls, n_frames: int) -> Settings:
        if n_frames < LARGE_CORPUS:
            return cls(frames=min(max(130 * n_frames, 100_000), cls.frames + 4 * n_frames))
        return cls(
            context=(1, 2, 3, 5, 8, 13),
            components=192,
            hidden=(384, 384, 256),
            phone_contexts=4,
            phone_weight=0.55,
            doubt=1.0,
            frames=max(10 * n_frames, cls.frames),
            batch_size=512,
            rate=1.8e-3,
            weight_decay=1e-5,
            balance=0.4,
            mixup=0.0,
            masked_bands=3,
            speed_range=0.14,
            longest_stretch=1.8,
            clean_share=0.3,
        )

    @classmethod
    def on_a_base(cls, n_frames: int) -> Settings:
        """For a head that starts from a shipped model's, and so needs far fewer steps."""
        frames = min(max(16 * n_frames, 20_000), 500_000 + 2 * n_frames)
        return replace(
            cls.for_corpus(n_frames), frames=frames, passes=4, rate=2e-3, speed_range=0.1
        )

    @classmethod
    def for_adaptation(cls, n_frames: int) -> Settings:
        """Small steps, held near the old network: the more so, the less speech there is."""
        return replace(
            cls.for_corpus(LARGE_CORPUS),
            frames=min(12 * n_frames, 800_000 + n_frames),
            batch_size=256,
            rate=3e-4,
            loyalty=max(0.25, 3000 / (3000 + n_frames)),
            speed_range=0.04,
            longest_stretch=1.2,
            clean_share=0.6,
        )

    @property
    def distortion(self) -> Distortion:
        return Distortion(
            self.speed_range, 1.1, 1 / self.longest_stretch, clean_share=self.clean_share
        )

    @property
    def pool_frames(self) -> int:
        """Distorted frames made, and shuffled, at a time."""
        return int(np.clip(self.frames // 8, 1000, 250_000))

    def rates(self) -> list[float]:
        """The learning rate for each pool: steady at first, then falling."""
        n_pools = max(2, round(self.frames / self.pool_frames))
        return (self.rate * np.minimum(1, np.linspace(1.6, 0.04, n_pools))).tolist()

    def stream_weights(self, topology: Topology) -> NDArray[np.float32]:
        """The tiers split their share by how much each can say: the log of its inventory."""
        if topology.n_streams == 1:
            return np.ones(1, np.float32)
        sizes = np.log(np.diff(topology.element[topology.stream_edges])[1:])
        tiers = (1 - self.phone_weight) * sizes / sizes.sum()
        return np.array([self.phone_weight, *tiers], np.float32)
