"""Training a network on endless distorted copies of the labelled speech."""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import groupby, islice, pairwise

import numpy as np
import torch
from torch.nn import functional as F

from shipped.languages import Language
from shipped.networks import BANDS, FEATURES, Net
from shipped.speech import Utterance
from tiers.acoustic.encoders import Convolutions
from tiers.frontend.log_mel import HOP
from tiers.search.topology import AT_CENTRE, CENTRE, PAUSE_PHONE
from tiers.training.augmentation import Distortion, distort

DISTORTION = Distortion(
    speed_range=0.16,
    fastest=1.9,
    slowest=0.6,
    clean_share=0.3,
    child_share=0.08,
    babble_share=0.27,
    telephone_share=0.25,
    whisper_share=0.025,
    hold_share=0.05,
)
NOISIER = replace(DISTORTION, clean_share=0.22, babble_share=0.55)
CITATION = replace(
    DISTORTION, fastest=1.0, slowest=0.33, tempo_share=0.9, clean_share=0.45, babble_share=0.1
)
ROW, ROWS, BATCHES = 400, 8, 3  # frames in a row, rows in a batch, batches in a step
POOL = 1_000_000  # frames shuffled at a time
ECHOES = 2  # times that each is shown, as making it takes longer than learning from it
LONGEST_CLIP, MOST_STREAMS = 620, 9
RATE, TIER_WEIGHT, NORM_WEIGHT, SOFT_SHARE = 4e-3, 0.3, 0.02, 0.75
VOICING = ("voicing: silence", "voicing: voiced", "voicing: voiceless")
SIGNAL_SHARE = 0.7  # of the voicing target; the rest is the alignment's

Row = dict[str, np.ndarray]


def clips(
    utterance: Utterance, usual: Distortion, random: np.random.Generator
) -> Iterator[tuple[slice, Distortion]]:
    """Pieces of a few seconds, and a word or two alone, as in a word list."""
    edges, length = utterance.word_edges, len(utterance.pdfs)
    cuts = np.linspace(0, length, -(-length // LONGEST_CLIP) + 1)[1:-1]
    cuts = edges[np.abs(edges - (cuts + random.uniform(-40, 40))[:, None]).argmin(1)]
    yield from ((slice(a, b), usual) for a, b in pairwise([0, *cuts, length]) if b - a > 10)
    for _ in range(random.poisson(0.7) * (len(edges) > 4)):
        first = random.choice([0, len(edges) - 3, random.integers(len(edges) - 2)])
        start, stop = edges[first], edges[first + 2]
        if 20 < stop - start < LONGEST_CLIP:
            yield slice(start, stop), CITATION


def labelled_copy(utterance, clip, distortion, language, encoder, teacher, random, others) -> Row:
    topology, names = language.topology, [*language.inventory.elements, ""]
    pause = topology.pdfs[PAUSE_PHONE, CENTRE, 0]
    elements = np.array(names)[topology.element[utterance.pdfs[clip]]]
    spoken = elements[:, 1] != "silence"
    steady = np.isin(elements[:, 2], ("vowel", "nasalised", "nasal", "fricative"))
    steady &= language.positions[utterance.pdfs[clip, 0]] == AT_CENTRE
    samples = utterance.samples()[clip.start * HOP : clip.stop * HOP]
    if noise_only := random.random() < 0.01:
        samples, spoken = np.full_like(samples[: 200 * HOP], 1e-3), spoken[:200] & False
    copy = distort(
        samples, spoken, steady[: len(spoken)], distortion, random, () if noise_only else others
    )
    if not noise_only:
        others.append(samples)
    row = encoder.inputs(copy.samples)
    source = np.pad(copy.source, encoder.SILENCE, constant_values=-1)[: len(row["bands"])]
    added = (source < 0) | noise_only
    frames = (source + clip.start).astype(int)
    moved = (np.searchsorted(utterance.frame_edges, source + clip.start) - 1).clip(
        0, len(utterance.pdfs) - 1
    )
    row["pdfs"] = np.where(added[:, None], pause, utterance.pdfs[moved]).astype(np.int16)
    row["pdfs"] = np.pad(row["pdfs"], ((0, 0), (0, MOST_STREAMS - len(pause))))
    expected = np.array(names)[topology.element[row["pdfs"][:, 1]]]
    voiced = SIGNAL_SHARE * utterance.voiced[frames] + (1 - SIGNAL_SHARE) * (expected == "voiced")
    voiced, sounding = voiced * (not copy.whispered), np.isin(expected, ("voiced", "voiceless"))
    row["voicing"] = np.stack(
        (expected == "silence", sounding * voiced, sounding * (1 - voiced)), 1
    )
    if teacher:
        row["teacher"], row["taught"] = teacher(utterance)[frames], ~added
    return {k: v.astype(np.float16) if v.dtype.kind == "f" else v for k, v in row.items()}


def rows(
    utterances, languages, encoder: Convolutions, teacher, seed, usual: Distortion
) -> Iterator[tuple[str, Row]]:
    """Rows of one language each, made of copies laid end to end."""
    random, others = np.random.default_rng(seed), deque(maxlen=40)
    unused: dict[str, list[Row]] = defaultdict(list)
    pool: list[tuple[str, Row]] = []
    while True:
        for utterance in map(utterances.__getitem__, random.permutation(len(utterances))):
            name, copies = utterance.language, unused[utterance.language]
            for clip, distortion in clips(utterance, usual, random):
                copies.append(
                    labelled_copy(
                        utterance,
                        clip,
                        distortion,
                        languages[name],
                        encoder,
                        teacher,
                        random,
                        others,
                    )
                )
            while (length := sum(len(copy["bands"]) for copy in copies)) >= ROW:
                joined = {key: np.concatenate([copy[key] for copy in copies]) for key in copies[0]}
                cuts = {key: ROW * len(value) // length for key, value in joined.items()}
                pool += ECHOES * [(name, {key: joined[key][: cuts[key]].copy() for key in joined})]
                copies[:] = [{key: joined[key][cuts[key] :] for key in joined}]
            while len(pool) * ROW > POOL:
                yield pool.pop(random.integers(len(pool)))


class Outputs:
    """A network's last layer for each language."""

    def __init__(self, net: Net, languages: dict[str, Language]) -> None:
        self.net, self.languages = net, languages
        self.numbers = {term: number for number, term in enumerate(net.terms)}
        self.bags = cache(self._bags)

    def _bags(self, name: str) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor, list[int]]:
        """Voicing's pdfs are learned as three elements, whatever their positions."""
        language = self.languages[name]
        edges, priors = language.topology.stream_edges, np.exp(language.log_priors)
        voicing = [priors[[terms == (each,) for terms in language.terms]].sum() for each in VOICING]
        bags = [*language.terms, *((each,) for each in VOICING)]
        numbers = torch.tensor([self.numbers[term] for terms in bags for term in terms])
        starts = torch.tensor(np.cumsum([0, *map(len, bags[:-1])]))
        log_priors = torch.tensor(np.log([*priors, *voicing], dtype=np.float32))
        return numbers, starts, log_priors, [*np.diff(edges).tolist(), len(VOICING)]

    def __call__(self, name: str, hidden: torch.Tensor) -> tuple[torch.Tensor, ...]:
        numbers, starts, log_priors, sizes = self.bags(name)
        last = F.embedding_bag(numbers, self.net.vectors, starts, mode="sum")
        return F.linear(hidden, last[:, :-1], last[:, -1] + log_priors).split(sizes, 1)


def loss_of(batch, outputs: Outputs, teacher: Outputs | None) -> tuple[torch.Tensor, float]:
    """The loss, and the phones' share of it."""
    batch = sorted(batch, key=lambda row: row[0])
    data = {key: torch.from_numpy(np.stack([row[key] for _, row in batch])) for key in batch[0][1]}
    bands = data["bands"].bfloat16().view(-1, ROW // 4, BANDS)
    first, width = (
        torch.randint(-3, BANDS - 1, (len(bands), 1, 1)),
        torch.randint(-5, 5, (len(bands), 1, 1)),
    )
    bands = bands * ((torch.arange(BANDS) < first) | (torch.arange(BANDS) >= first + width))
    heard = data["whisper"].bfloat16() if "whisper" in data else None
    hidden = outputs.net.hidden(outputs.net(bands.view(-1, ROW, BANDS), heard))
    groups = [(name, len(list(group))) for name, group in groupby(name for name, _ in batch)]
    total, phones, start = 0.0, 0.0, 0
    for (name, count), own in zip(
        groups, hidden.split([count for _, count in groups]), strict=True
    ):
        part, start = (
            {k: v[start : start + count].flatten(0, 1) for k, v in data.items()},
            start + count,
        )
        *streams, voicing = outputs(name, own.flatten(0, 1))
        total = total + TIER_WEIGHT * F.cross_entropy(
            voicing, part["voicing"].float(), reduction="sum"
        )
        total = total + NORM_WEIGHT * voicing.float().logsumexp(1).square().sum()
        if teacher:
            with torch.no_grad():
                soft = teacher(
                    name, teacher.net.hidden(part["teacher"].bfloat16().view(-1, FEATURES))
                )
            soft_share = SOFT_SHARE * part["taught"].float()
        for k, first_pdf in enumerate(outputs.languages[name].topology.stream_edges[:-1].tolist()):
            if k == 1:
                continue
            labels = (part["pdfs"][:, k].long() - first_pdf).clamp(min=-1)
            logs = streams[k].log_softmax(1, dtype=torch.float32)
            losses = F.nll_loss(logs, labels, ignore_index=-1, reduction="none")
            phones += losses.sum().item() * (k == 0)
            if teacher:
                taught = -(soft[k].softmax(1, dtype=torch.float32) * logs).sum(1)
                losses = torch.lerp(losses, taught, soft_share)
            # Outputs that sum to 1 are true LLRs, and scikit-learn can go on from them.
            excess = streams[k][:, 0].float() - logs[:, 0]
            total = (
                total
                + (TIER_WEIGHT if k else 1) * losses.sum()
                + NORM_WEIGHT * excess.square().sum()
            )
    return total / (len(batch) * ROW), phones / (len(batch) * ROW)


def learn(
    net: Net,
    source: Iterator[tuple[str, Row]],
    languages: dict[str, Language],
    frames: float,
    checkpoint: Callable[[], None],
    teacher: Net | None = None,
    rate: float = RATE,
) -> None:
    """Muon for the matrices and Adam for the rest, at a rate that is steady and then falls."""
    matrices = [layer.weight for layer in net.layers.values()]
    rest = [net.vectors, *(layer.bias for layer in net.layers.values())]
    optimisers = [
        torch.optim.Muon(matrices, rate, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, rate / 3, betas=(0.9, 0.98), weight_decay=0.1, fused=True),
    ]
    steps = round(frames / (ROW * ROWS * BATCHES))

    def schedule(step: int) -> float:
        return min((step + 1) / 30, 1, 0.02 + (1 - step / steps) / 0.7)

    schedulers = [torch.optim.lr_scheduler.LambdaLR(each, schedule) for each in optimisers]
    outputs, teaching = Outputs(net, languages), teacher and Outputs(teacher, languages)
    started, losses = time.monotonic(), []
    for step in range(1, steps + 1):
        for _ in range(BATCHES):
            batch = list(islice(source, ROWS))
            with torch.autocast("cpu", torch.bfloat16):
                loss, phones = loss_of(batch, outputs, teaching)
            loss.backward()
            losses.append(phones)
        torch.nn.utils.clip_grad_norm_(net.parameters(), 2.0 * BATCHES)
        for each in (*optimisers, *schedulers):
            each.step()
        net.zero_grad()
        if step % 100 == 0 or step == steps:
            seconds = time.monotonic() - started
            print(f"{step}/{steps}: loss {np.mean(losses[-300:]):.3f}, {seconds:.0f} s", flush=True)
            checkpoint()
