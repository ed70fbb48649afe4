"""The commands that take recordings."""

import sys
from pathlib import Path
from typing import Any

import click

import tiers
from tiers.cli import options
from tiers.cli.messages import count, finish, quoted, say, show_failure


@click.command()
@options.output("DIR", "Default: tiers-demo.", default="tiers-demo")
def demo(output: Path) -> None:
    """Align a bundled sentence, and draw it."""
    for path in tiers.demo(output):
        click.echo(path)
    say("Open the picture, or the recording and its TextGrid in Praat.")


@click.command()
@click.argument("corpus", metavar="INPUT...", nargs=-1, type=options.PATH)
@options.output_table
@options.model
@options.lexicons
@options.tier_set
@options.phones_given
@options.channel
@options.workers
def check(output: Path | None, **settings: Any) -> None:
    """List a corpus's problems before a long run.

    The exit status is 1 if there are errors; warnings cost no recording its result. With
    --tier-set, lists the contrasts of the lexicon that those tiers lose, and needs no INPUT.
    """
    if not settings["corpus"] and settings["tier_set"] is None:
        raise click.UsageError("Missing argument 'INPUT...'.")
    report = tiers.check(output=output or sys.stdout, **settings)
    errors = sum(row[1] == "error" for row in report.rows)
    say(
        f"Checked {count(report.done + len(report.failures), 'recording')}: "
        f"{count(errors, 'error')}, {count(len(report.rows) - errors, 'warning')}."
    )
    if errors:
        raise click.exceptions.Exit(1)


@click.command()
@options.inputs
@options.output_folder
@options.model
@options.text
@options.lexicons
@click.option("--syllables", is_flag=True, help="Add a tier of syllables with their stress.")
@click.option("--ipa", is_flag=True, help="Write phones in IPA.")
@click.option("--said", is_flag=True, help="Add a tier of the phones as pronounced, in IPA.")
@options.rules()
@options.phones_given
@options.speaker_tiers
@options.force
@click.option(
    "--tier",
    "tiers",
    multiple=True,
    metavar="NAME",
    help="Write only this tier. Repeat for several.",
)
@options.channel
@options.workers
def align(**settings: Any) -> None:
    """Align recordings with their transcripts.

    Writes a TextGrid for each, and confidences.tsv, guesses.dict and check.tsv. A rerun skips
    what is done, redoes what has changed, and keeps TextGrids that you have corrected.
    """
    _finish_textgrids(tiers.align_corpus(**settings, on_failure=show_failure), "Aligned", settings)


@click.command()
@options.inputs
@options.output_folder
@options.model
@click.option("--phones", is_flag=True, help="Add a tier of phones.")
@options.channel
@options.workers
def decode(**settings: Any) -> None:
    """Label recordings that have no transcript."""
    _finish_textgrids(tiers.decode_corpus(**settings, on_failure=show_failure), "Decoded", settings)


def _finish_textgrids(report: Any, verb: str, settings: dict[str, Any]) -> None:
    if report.not_for_praat:
        say(
            f"Praat shifts MP3 files in time and cannot open M4A or video, such as "
            f"{report.not_for_praat[0]}. To see the results with their sound, run: "
            f"tiers review {quoted(settings['output'])}"
        )
    finish(report, verb)


@click.command()
@options.inputs
@click.option(
    "--vocabulary", type=options.PATH, required=True, metavar="FILE", help="One word a line."
)
@options.output_table
@options.model
@options.lexicons
@click.option("--n-best", type=click.IntRange(1), default=1, metavar="N", help="Words a recording.")
@options.channel
@options.workers
def recognize(output: Path | None, **settings: Any) -> None:
    """Pick a word for each recording from a list."""
    report = tiers.recognize_corpus(
        output=output or sys.stdout, **settings, on_failure=show_failure
    )
    finish(report, "Recognized")
