"""The commands that measure, draw vowels and review."""

import sys
from pathlib import Path
from typing import Any

import click

import tiers
from tiers.cli import options
from tiers.cli.messages import count, finish, say, show_failure, show_some


@click.command()
@options.inputs
@options.textgrids
@options.output_table
@click.option(
    "--tracks", type=options.PATH, metavar="FILE", help="Also write formant and F0 tracks here."
)
@options.model
@options.text
@options.lexicons
@options.phones_given
@options.speaker_tiers
@click.option(
    "--pitch-range", type=(float, float), metavar="LOW HIGH", help="Where to look for F0, in Hz."
)
@click.option("--formant-ceiling", type=float, metavar="HZ", help="Default: chosen for each vowel.")
@click.option(
    "--timing",
    type=click.Choice(["signal", "tiers"]),
    default="signal",
    help="Time stops by the signal (default), or by the tiers manner and voicing.",
)
@options.channel
@options.workers
def measure(output: Path | None, **settings: Any) -> None:
    """Measure each phone: duration, voicing, VOT, F0, formants and more.

    Aligns first, unless --textgrids names a folder of TextGrids.
    """
    report = tiers.measure_corpus(output=output or sys.stdout, **settings, on_failure=show_failure)
    finish(report, "Measured")


@click.command()
@click.argument("table", type=options.PATH)
@options.output("PICTURE", "A .png, .pdf or .svg file.", required=True)
@click.option(
    "--normalised", "--normalized", is_flag=True, help="All speakers in one Lobanov space."
)
@click.option(
    "--speaker", "speakers", multiple=True, metavar="NAME", help="Only this speaker. Repeatable."
)
@click.option(
    "--vowel", "vowels", multiple=True, metavar="SYMBOL", help="Only this vowel. Repeatable."
)
@click.option("--every-token", is_flag=True, help="Keep unstressed vowels and doubtful values.")
@click.option(
    "--no-points", "points", flag_value=False, default=True, help="Draw no single tokens."
)
@click.option("--title")
def vowels(table: Path, output: Path, **settings: Any) -> None:
    """Draw the vowel space of a table from measure."""
    from tiers.batch.destinations import PICTURE, guard_output, replacing

    kind = output.suffix.lower()[1:]
    if kind not in ("png", "pdf", "svg", "eps", "jpg", "tiff"):
        raise click.UsageError(f"{output}: end the name in .png, .pdf, .svg, .eps, .jpg or .tiff")
    guard_output(output, [table], PICTURE)
    figure = tiers.plot_vowels(table, **settings)
    with replacing(output, PICTURE) as temporary:
        figure.savefig(temporary, format=kind)
    click.echo(output)


@click.command()
@click.argument("folder", metavar="DIR", type=options.PATH)
@click.option("--again", is_flag=True, help="Also show the stretches that you have checked.")
@click.option("--praat", type=options.PATH, metavar="PROGRAM", help="Where Praat is.")
def review(**settings: Any) -> None:
    """Step through an output folder's doubtful stretches in Praat.

    Saves your corrections, and resumes where you stopped. In place of DIR, name one of its
    TextGrids to open that recording.
    """
    result = tiers.review(**settings, on_failure=lambda error: show_failure(None, error))
    if result.corrected:
        say(f"Saved {count(len(result.corrected), 'TextGrid')}:")
        show_some([f"  {path}" for path in result.corrected])
    rest = f"{result.left:,} left for the next run" if result.left else "none is left"
    say(f"Checked {result.checked:,} of the doubtful stretches; {rest}.")
    if result.failures:
        raise click.exceptions.Exit(1)


COMMANDS = [measure, vowels, review]
