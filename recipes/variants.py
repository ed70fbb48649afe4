"""How well `variants` agrees with TIMIT's hand labels, and how long it takes.

    python recipes/variants.py CORPORA [--model MODEL]... [--fit]

Each sentence is heard as it is, over a simulated telephone in noise, and the same but faster.
The weights of the cues are fitted without the speaker who is judged. `--fit` prints those of all
speakers and all the models given, for `tiers.variants.probability.WEIGHTS`.
"""

import argparse
import re
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import tiers
from tiers.frontend.log_mel import HOP, RATE
from tiers.phonetics.phone_sets import fold_timit
from tiers.training import augmentation
from tiers.util.edits import LEVENSHTEIN, align_labels
from tiers.variants.probability import WEIGHTS, logistic, prior_log_odds
from tiers.variants.rules import Rules
from tiers.variants.sites import RuleSite

CONDITIONS = ("clean", "telephone", "fast telephone")
NOISE_DB, TEMPO = 25, 1.3
# More changes that TIMIT's labellers heard now and then, to learn from.
FURTHER_RULES = """
z-devoicing: Z > S / _ #
n-velar: N > NG / vowel _ #
schwa-deletion: AH0 > - / consonant _ consonant
"""
# Mis-spelling a word that has the second sound makes a token to which the rule surely applied.
MIS_SPELT = {"ing": ("NG", "N"), "th-fronting": ("TH", "F"), "dh-stopping": ("DH", "D")}
FINAL_STOPS = {"S": "T", "F": "T", "K": "T", "P": "T", "Z": "D", "V": "D", "L": "D", "M": "D"}
MIS_SPELT_WORTH = 0.15  # of a real token: they are many, and plainer
MIS_SPELT_RULES = [*MIS_SPELT, "td-deletion"]


class Labelled(NamedTuple):
    condition: str
    speaker: str
    word: str
    site: RuleSite
    applied: bool
    mis_spelt: bool


def degraded(samples: np.ndarray, condition: str, random: np.random.Generator) -> np.ndarray:
    if "fast" in condition:
        starts = (np.arange(int(len(samples) / HOP / TEMPO)) * HOP * TEMPO).astype(np.int64)
        samples = augmentation.retimed(samples, starts)
    if "telephone" in condition:
        noise = random.normal(0, samples.std() * 10 ** (-NOISE_DB / 20), len(samples))
        samples = augmentation.telephone((samples + noise).astype(np.float32), random)
    return samples.astype(np.float32)


def hand_phones(phones: tiers.Tier, word: tiers.Interval) -> list[str]:
    """A word's labels in CMUdict's symbols, but for taps and glottal stops."""
    inside = [p for p in phones if word.start <= (p.start + p.end) / 2 <= word.end]
    marked = [
        tiers.Interval(p.start, p.end, {"q": "ʔ", "dx": "ɾ"}.get(p.label, p.label)) for p in inside
    ]
    labels = [p.label for p in fold_timit(tiers.Tier("", marked)).labelled()]
    labels = labels[labels[:1] == ["ʔ"] :]  # a vowel's glottal onset
    return [{"Ɂ": "Q", "ʔ": "Q", "ɾ".upper(): "DX"}.get(label, label) for label in labels]


def distance(symbols: tuple[str, ...], said: list[str]) -> int:
    """Edits between two strings, in which all vowels are alike."""
    ours, theirs = (
        re.sub(r"\b[AEIOU]\w+", "V", re.sub(r"\bER\d?", "V R", " ".join(string))).split()
        for string in (symbols, said)
    )
    pairs = align_labels(ours, theirs, costs=LEVENSHTEIN).tolist()
    return sum(min(i, j) < 0 or ours[i] != theirs[j] for i, j in pairs)


def verdict(site: RuleSite, said: list[str]) -> bool | None:
    """Whether the labels are nearer to the variant than to the dictionary; None if to neither."""
    kept = site.pronunciation
    changed = kept[: site.start] + site.result + kept[site.stop :]
    stop = "D" if "D" in kept[site.start : site.stop] or "T" not in kept else "T"
    said = [stop if s in ("Q", "DX") and s not in site.result else s for s in said]
    lead = distance(kept, said) - distance(changed, said)
    return lead > 0 if lead else None


def labelled_tokens(model: tiers.Model, folder: Path) -> list[Labelled]:
    english = tiers.read_rules("english")
    rules = Rules(english.rules + Rules.from_text(FURTHER_RULES).rules)
    tokens, random = [], np.random.default_rng(0)
    for recording in tiers.read_corpus(folder):
        phones = recording.labels()["phones"]
        words = tiers.read_annotation(recording.audio.with_suffix(".wrd")).tiers[0].labelled()
        text = " ".join(word.label for word in words)
        right = model.aligner().tokens(text)
        wrong = model.with_lexicon(mis_spelt(model, text))
        for condition in CONDITIONS:
            samples = degraded(recording.load(rate=RATE).samples, condition, random)
            for each in (model, wrong):
                for found in each.occurrences(samples, text, rules, RATE, force=True)[1]:
                    site = found.site
                    applied = verdict(site, hand_phones(phones, words[site.word]))
                    made_up = each is wrong and site.rule in MIS_SPELT_RULES and applied
                    made_up = made_up and site.pronunciation not in right[site.word].pronunciations
                    if site.cues and applied is not None and (each is model or made_up):
                        row = condition, recording.speaker, found.word, site, applied
                        tokens.append(Labelled(*row, each is wrong))
    return tokens


def mis_spelt(model: tiers.Model, text: str) -> tiers.Lexicon:
    entries = {}
    for token in model.aligner().tokens(text):
        phones = list(token.pronunciations[0])
        for written, said in MIS_SPELT.values():
            if phones[at := -1 if written == "NG" else 0] == said:
                phones[at] = written
        if phones[-1] in FINAL_STOPS and len(phones) > 2:
            phones.append(FINAL_STOPS[phones[-1]])
        entries[token.text] = " ".join(phones)
    return tiers.Lexicon.from_dict(entries, phone_set="arpabet")


def fitted(tokens: list[Labelled]) -> dict[str, dict[str, float]]:
    weights = {
        kind: regression([token for token in tokens if token.site.kind == kind], names)
        for kind, (_, *names) in WEIGHTS.items()
    }
    # Read speech releases most stops and conversation few. So a burst may count against a glottal
    # stop, but its absence must not count for one: the constant is that of creak alone.
    own = [token for token in tokens if token.site.kind == "glottal stop"]
    weights["glottal stop"] |= regression(own, ["creak"])
    return weights


def regression(tokens: list[Labelled], names: list[str]) -> dict[str, float]:
    """With both outcomes weighed alike, its log odds are a likelihood ratio."""
    cues = [[getattr(token.site.cues, name) for name in names] for token in tokens]
    worth = [MIS_SPELT_WORTH if token.mis_spelt else 1 for token in tokens]
    fit = LogisticRegression(C=0.5, class_weight="balanced")
    fit.fit(cues, [token.applied for token in tokens], sample_weight=worth)
    values = np.append(fit.intercept_, fit.coef_).round(2).tolist()
    return dict(zip(("constant", *names), values, strict=True))


def report(tokens: list[Labelled], training: list[Labelled]) -> None:
    speakers = {token.speaker for token in tokens}
    held_out = {s: fitted([token for token in training if token.speaker != s]) for s in speakers}
    print("| rule | sound | tokens | applied, % | we say, % | agreement, % | AUC | Brier |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    for rule in tiers.read_rules("english").names:
        for mixed in (False, True)[: 1 + (rule in MIS_SPELT_RULES)]:
            for condition in CONDITIONS:
                own = [t for t in tokens if (t.site.rule, t.condition) == (rule, condition)]
                own = [token for token in own if mixed or not token.mis_spelt]
                truth = np.array([token.applied for token in own])
                p = probabilities(own, held_out)
                auc = f"{roc_auc_score(truth, p):.2f}" if 0 < truth.mean() < 1 else ""
                shares = (f"{100 * np.mean(v):.0f}" for v in (truth, p, (p > 0.5) == truth))
                cells = rule + ", with mis-spelt" * mixed, condition, len(own), *shares, auc
                print("|", " | ".join(map(str, cells)), f"| {np.mean((p - truth) ** 2):.3f} |")


def probabilities(tokens: list[Labelled], weights: dict) -> np.ndarray:
    def evidence(token: Labelled) -> float:
        values = token.site.cues._asdict() | {"constant": 1}
        return sum(w * values[name] for name, w in weights[token.speaker][token.site.kind].items())

    evidences = np.array(list(map(evidence, tokens)))
    groups = [token.speaker for token in tokens], [token.word for token in tokens]
    return logistic(evidences + prior_log_odds(evidences, *groups))


def time_ratio(model: tiers.Model, folder: Path) -> float:
    """CPU time of the ten English rules over that of aligning, the better of two runs each."""
    takes = [(each.load(rate=RATE), each.transcript()) for each in tiers.read_corpus(folder)]
    rules = tiers.read_rules("english")

    def seconds(job) -> float:
        start = time.process_time()
        for audio, text in takes:
            job(audio, text)
        return time.process_time() - start

    jobs = model.align, lambda audio, text: model.occurrences(audio, text, rules)
    aligning, listing = (min(seconds(job), seconds(job)) for job in jobs)
    return listing / aligning


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--model", action="append")
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    folder = arguments.corpora / "timit-sample"
    models = {name: tiers.load(name) for name in arguments.model or ["bundled"]}
    tokens = {name: labelled_tokens(model, folder) for name, model in models.items()}
    everything = [token for own in tokens.values() for token in own]
    for name, model in models.items():
        print(f"\n{name}: ten rules take {time_ratio(model, folder):.2f} times as long as align\n")
        report(tokens[name], everything)
    if arguments.fit:
        print(fitted(everything))


if __name__ == "__main__":
    main()
