"""Other languages: field recordings, Common Voice, and composed against nearest phones.

    python recipes/languages.py CORPORA [--model MODEL]

The comparison uses one encoder for both systems, and only languages that its training lacked.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import hand_labels
import numpy as np
from monos import print_table
from scipy.stats import binomtest, wilcoxon
from shipped.speech import KEPT_OUT, is_held_out

import tiers

PRIORITY = ("es", "fr", "de", "ru", "tr", "it", "pt", "nl", "pl", "hi", "ka", "id")
HEARD = ("ces", "ell", "eus", "ajp")  # field languages that training had, or nearly
# Each language's letters as the IPA's, but for these: a fieldworker's first table.
SPELLINGS = {
    "tw": "ky:tɕ gy:dʑ hy:ɕ ny:ɲ tw:tɕʷ dw:dʑʷ hw:ɕʷ y:j c:k",
    "cnh": "ng:ŋ th:tʰ kh:kʰ ph:pʰ ch:tsʰ c:ts aw:ɔ ṭ:ʈ y:j",
    "br": "c'h:x ch:ʃ zh:z ou:u eu:ø gn:ɲ j:ʒ y:j r:ʁ ñ: c:k ù:u ê:ɛ é:e ü:y u:y",
}


def percent(values):
    return f"{100 * np.mean(values):.1f}"


def start_errors(word, model):
    ours = word.align(model, force=True)["phones"].labelled()
    return [abs(a.start - b.start) for a, b in zip(ours, word.reference(), strict=True)]


def field_errors(model, words):
    """By language, with boundary weights chosen on the other languages."""
    models, errors = hand_labels.held_out_models(model, words), defaultdict(list)
    for word in words:
        errors[word.speaker] += start_errors(word, models[word.speaker])
    return {language: np.round(own, 9) for language, own in errors.items()}


def picked(model, words):
    """Whether each word is picked from among its language's."""
    right = []
    for language in sorted({word.speaker for word in words}):
        own = [word for word in words if word.speaker == language]
        names = {word.text: f"w{number}" for number, word in enumerate(own)}
        lexicon = tiers.Lexicon.from_dict(
            {name: text for text, name in names.items()}, phone_set="ipa"
        )
        listed = model.with_lexicon(lexicon)
        right += [listed.recognize(w.audio, names.values()).word == names[w.text] for w in own]
    return np.array(right)


def comparison(model, words):
    composed, nearest = (
        hand_labels.for_ipa(model),
        hand_labels.for_ipa(replace(model, composer=None)),
    )
    errors = [field_errors(system, words) for system in (composed, nearest)]
    everything = np.concatenate(list(errors[0].values()))
    row = [str(len(everything)), *(percent(everything <= limit) for limit in (0.01, 0.02, 0.05))]
    print_table("Field recordings", ["phone starts", "10 ms, %", "20 ms, %", "50 ms, %"], [row])
    unheard = [word for word in words if word.speaker not in HEARD]
    near = [[own[name] <= 0.02 for name in own if name not in HEARD] for own in errors]
    ours, theirs = (picked(system, unheard) for system in (composed, nearest))
    by_language = wilcoxon(*([each.mean() for each in system] for system in near))
    by_word = binomtest(int((ours & ~theirs).sum()), int((ours != theirs).sum()))
    rows = [
        [
            "Starts within 20 ms, %",
            *(percent(np.concatenate(n)) for n in near),
            f"{by_language.pvalue:.2g}",
        ],
        [
            f"Errors in {len(ours)} words",
            str((~ours).sum()),
            str((~theirs).sum()),
            f"{by_word.pvalue:.2g}",
        ],
    ]
    print_table(f"{len(near[0])} unheard languages", ["", "composed", "nearest English", "p"], rows)


def kept_share(model, audio, text):
    try:
        alignment = model.align(audio, text)
    except tiers.TiersError:
        return 0.0
    return len(alignment["words"].labelled()) / len(model.aligner().tokens(text))


def sentence_row(name, groups):
    kept, lengths, refused = [], [], []
    for model, recordings in groups:
        for recording in recordings:
            audio, text = recording.load(rate=16000), recording.text
            kept.append(kept_share(model, audio, text))
            lengths.append(len(text.split()))
            others = [each.text for each in recordings if each.text != text]
            if others:
                refused.append(
                    not kept_share(model, audio, min(others, key=lambda t: abs(len(t) - len(text))))
                )
    whole, words = np.equal(kept, 1), np.average(kept, weights=lengths)
    return [name, str(len(kept)), percent(whole), percent(words), percent(refused)]


def by_letters(language, recordings, folder):
    table = {letter: letter for letter in "abdefghijklmnopqrstuvwxzɛɔ"}
    table |= dict(pair.split(":") for pair in SPELLINGS[language].split())
    written = {letter for each in recordings for letter in each.text.lower() if letter.isalnum()}
    table |= dict.fromkeys(written - table.keys(), "")
    path = Path(folder, f"{language}.tsv")
    path.write_text("Grapheme\tIPA\n" + "".join(f"{a}\t{b}\n" for a, b in table.items()), "utf-8")
    return tiers.read_letters(path)


def common_voice(model, world):
    recordings = defaultdict(list)
    for each in tiers.read_corpus(world / "all.tsv"):
        recordings[each.audio.parent.name].append(each)

    def spoken(names, only_unheard):
        for name in names:
            own = [r for r in recordings[name] if not only_unheard or is_held_out(r.speaker, name)]
            yield model.with_lexicon(tiers.Lexicon.for_language(name)), own

    with TemporaryDirectory() as folder:
        lettered = [
            (model.with_lexicon(by_letters(n, recordings[n], folder)), recordings[n][:100])
            for n in SPELLINGS
        ]
    rows = [
        sentence_row("Twelve languages, unheard speakers", spoken(PRIORITY, True)),
        sentence_row(f"Unheard languages: {', '.join(KEPT_OUT)}", spoken(KEPT_OUT, False)),
        sentence_row(f"Unheard, by their letters: {', '.join(SPELLINGS)}", lettered),
    ]
    header = ["speech", "sentences", "keep every word, %", "words kept, %", "wrong refused, %"]
    print_table("Common Voice", header, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--model")
    options = parser.parse_args()
    chosen = tiers.load(options.model)
    comparison(chosen, hand_labels.read_field_words(options.corpora / "field-words"))
    common_voice(chosen, options.corpora / "world")
