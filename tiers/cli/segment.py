"""The `segment` command."""

from pathlib import Path
from typing import Any

import click

from tiers.cli import options
from tiers.cli.messages import finish, show_failure
from tiers.errors import FormatError


@click.command()
@click.argument("file", type=options.PATH)
@options.output("PATH", "A text file; for recordings, a folder. Default: standard output.")
@click.option(
    "--method",
    default="collocations",
    metavar="NAME",
    help="collocations (default), srn (the paper's network), random or utterances.",
)
@click.option("--phone-set", metavar="NAME", help="brent, arpabet, sampa, ipa or custom.")
@click.option(
    "--format",
    type=click.Choice(["phones", "syllables", "text", "chat", "audio"], case_sensitive=False),
    help="What FILE holds. Default: told from its name, or else phones.",
)
@click.option("--vowels", metavar="SYMBOLS", help='The syllable nuclei, such as "a e i o u".')
@click.option("--stress", type=options.PATH, metavar="FILE", help="A digit for each phone (srn).")
@click.option("--lexicon", type=options.PATH, metavar="FILE", help="To pronounce text or CHAT.")
@click.option(
    "--speaker",
    "speakers",
    multiple=True,
    metavar="CODE",
    help="Of CHAT, use this speaker. Repeat for several. Default: all but CHI.",
)
@options.model
@click.option("--separator", default="", metavar="TEXT", help="Put this between a word's phones.")
@click.option("--score", is_flag=True, help="Print scores against FILE's own words, not the words.")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Default: 0.")
@click.option("-j", "--jobs", type=click.IntRange(1), metavar="N", help="Default: every core.")
def segment(
    file: Path,
    output: Path | None,
    method: str,
    format: str | None,
    vowels: str | None,
    model: str | None,
    separator: str,
    score: bool,
    seed: int,
    jobs: int | None,
    **reading: Any,
) -> None:
    """Find the words in strings of phones, with no word list.

    FILE has one utterance a line, with spaces between its phones. Each line is printed
    with its phones joined into words. Recordings get TextGrids in the folder -o.
    """
    from tiers.batch.destinations import TEXT, guard_output, replacing
    from tiers.segmentation import read_utterances, score_words, segmenter

    chosen = segmenter(method, seed=seed, jobs=jobs)
    if format == "audio" or (format is None and _holds_recordings(file)):
        if output is None:
            raise click.UsageError("recordings need a folder for their TextGrids: give it with -o")
        from tiers.batch.segmenting import segment_corpus

        report = segment_corpus(
            file, output, model=model, segmenter=chosen, jobs=jobs, on_failure=show_failure
        )
        finish(report, "Segmented")
        return
    if output is not None:
        guard_output(output, [file, reading["stress"], reading["lexicon"]], TEXT)
    source = Path("/dev/stdin") if file == Path("-") else file
    nuclei = None if vowels is None else vowels.split()
    corpus = read_utterances(source, format=format, vowels=nuclei, **reading)
    if score and not corpus.is_segmented:
        raise FormatError(f"{file}: has no words to score against; end each word with ;eword")
    found = chosen.fit(corpus).segment(corpus)
    lines = [str(score_words(corpus, found))] if score else found.lines(separator=separator)
    text = "".join(line + "\n" for line in lines)
    if output is None:
        click.echo(text, nl=False)
    else:
        with replacing(output, TEXT) as temporary:
            temporary.write_bytes(text.encode())


def _holds_recordings(path: Path) -> bool:
    """A folder of CHAT transcripts may have their recordings too; the transcripts win."""
    from tiers.corpus.folders import AUDIO_SUFFIXES

    suffixes = {each.suffix.lower() for each in (path.rglob("*") if path.is_dir() else [path])}
    return ".cha" not in suffixes and bool(suffixes & AUDIO_SUFFIXES)
