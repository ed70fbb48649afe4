"""The commands that take label files."""

from pathlib import Path
from typing import Any

import click

import tiers
from tiers.cli import options
from tiers.cli.messages import count, say, show_failure

_tiers = click.option(
    "--tier", "tiers", multiple=True, metavar="NAME", help="Only this tier. Repeat for several."
)
_sample_rate = click.option(
    "--sample-rate",
    type=click.IntRange(1),
    metavar="HZ",
    help="Of TIMIT files. Default: their recording's, or 16000.",
)


@click.command()
@click.argument("audio", type=options.PATH)
@click.argument("textgrid", type=options.PATH)
@options.output("FILE", "A .png, .pdf or .svg file. Default: the recording's stem, as a PNG here.")
@click.option("--start", type=float, metavar="SECONDS")
@click.option("--end", type=float, metavar="SECONDS")
@_tiers
@click.option("--f0", is_flag=True, help="Draw the pitch on the spectrogram.")
@click.option("--formants", is_flag=True, help="Draw the formants on the spectrogram.")
@click.option("--posteriorgram", is_flag=True, help="Draw each tier's probabilities over time.")
@options.model
@click.option("--max-frequency", type=float, default=8000, metavar="HZ", help="Default: 8000.")
@click.option("--title", help="Default: the recording's name.")
@options.channel
def plot(audio: Path, textgrid: Path, output: Path | None, **settings: Any) -> None:
    """Draw the tiers under a waveform and spectrogram."""
    from tiers.batch.destinations import PICTURE, guard_output, replacing
    from tiers.batch.outputs import Output
    from tiers.batch.ownership import guard_reading
    from tiers.corpus.recording import read_labels_of

    output = output or Path(f"{audio.stem}.png")
    if output.suffix.lower() not in (".png", ".pdf", ".svg", ".eps", ".jpg", ".tiff"):
        raise click.UsageError(f"{output}: end the name in .png, .pdf, .svg, .eps, .jpg or .tiff")
    guard_output(output, [audio, textgrid], PICTURE)
    guard_reading(Output.at(textgrid), audio)
    figure = tiers.plot(read_labels_of(audio, textgrid), audio, **settings)
    with replacing(output, PICTURE) as temporary:
        figure.savefig(temporary, format=output.suffix[1:])
    click.echo(output)


@click.command()
@click.argument("reference", type=options.PATH)
@click.argument("hypothesis", type=options.PATH)
@options.output_table
@_tiers
@click.option("--exact", is_flag=True, help="Count differences of notation as errors too.")
@click.option("--confusions", is_flag=True, help="Also print each tier's confusion matrix.")
@_sample_rate
def score(output: Path | None, confusions: bool, **settings: Any) -> None:
    """Compare labels with reference labels, tier by tier.

    Each side is a label file or a folder of them. The measures are in percent.
    """
    from tiers.batch.tables import deliver, guard_destination
    from tiers.scoring import Scores

    guard_destination(output, [settings["reference"], settings["hypothesis"]], Scores.columns)
    scores = tiers.score(**settings)
    if output is None:
        click.echo(scores)
    else:
        deliver(output, scores.columns, scores.rows())
    for name in scores if confusions else ():
        click.echo(f"\n{name}\n{scores[name].confusion_table()}")
    for name, error in scores.failures.items():
        show_failure(name, error)
    if scores.failures:
        raise click.exceptions.Exit(1)


@click.command()
@click.argument("inputs", metavar="LABELS...", nargs=-1, required=True, type=options.PATH)
@options.output("FILE|DIR", "A label file, or a folder for one file a recording.", required=True)
@click.option(
    "--to",
    metavar="FORMAT",
    help="textgrid, short-textgrid, elan, htk, mlf, xwaves, timit, ctm, tsv, csv, srt or vtt.",
)
@_tiers
@click.option("--encoding", type=click.Choice(["utf-8", "utf-16"]), default="utf-8")
@_sample_rate
def convert(tiers: tuple[str, ...], **settings: Any) -> None:
    """Convert label files, or folders of them, to another format."""
    from tiers.corpus import conversion

    failed = []

    def on_failure(path: Path, error: Exception) -> None:
        failed.append(path)
        show_failure(path, error)

    written = conversion.convert(**settings, tier=tiers, on_failure=on_failure)
    say(f"Wrote {count(len(written), 'file')}" + f"; {len(failed)} failed" * bool(failed) + ".")
    if failed:
        raise click.exceptions.Exit(1)
