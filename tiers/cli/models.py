"""The commands that make a model."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import tiers
from tiers.cli import options
from tiers.cli.messages import finish, show_failure

if TYPE_CHECKING:
    from tiers.model import Model

_model_file = options.output("MODEL", "The model file to write.", required=True)


@click.command()
@options.inputs
@_model_file
@click.option(
    "--preset",
    type=click.Choice(["default", "paper", "linear", "gaussian"]),
    default="default",
    help="The default is the most accurate; paper is Huckvale's tiered HMMs.",
)
@options.lexicons
@options.tier_set
@options.textgrids
@click.option("--seed", type=click.IntRange(0), default=0, help="For the random numbers.")
@options.workers
def train(preset: str, tier_set: Path | None, seed: int, jobs: int | None, **files: Any) -> None:
    """Train a model from transcripts, or from timed labels."""

    def fit(recordings: Any, on_failure: Any) -> "Model":
        from tiers.batch.settings import merged_lexicon

        return tiers.train(
            recordings,
            preset=preset,
            lexicon=merged_lexicon(files["lexicon"], files["phone_set"]),
            phone_set=files["phone_set"],
            tier_set=tier_set,
            seed=seed,
            jobs=jobs,
            on_failure=on_failure,
        )

    _make_model(fit, "Trained on", tier_set, **files)


@click.command()
@options.inputs
@_model_file
@options.model
@options.lexicons
@options.textgrids
@options.workers
def adapt(model: str | None, jobs: int | None, **files: Any) -> None:
    """Adapt a model to your speakers, or to your corrected boundaries."""

    def fit(recordings: Any, on_failure: Any) -> "Model":
        from tiers.batch.settings import prepare_model

        start = prepare_model(model, files["lexicon"], files["phone_set"])
        return tiers.adapt(start, recordings, jobs=jobs, on_failure=on_failure)

    _make_model(fit, "Adapted to", model, **files)


def _make_model(
    fit: Callable[[Any, Any], "Model"],
    verb: str,
    other_input: Path | str | None,
    *,
    corpus: tuple[Path, ...],
    output: Path,
    lexicon: tuple[Path, ...],
    textgrids: Path | None,
    **_: Any,
) -> None:
    from tiers.batch.corrections import with_own_labels
    from tiers.batch.destinations import MODEL, guard_output, replacing
    from tiers.batch.report import Report
    from tiers.batch.settings import input_files
    from tiers.batch.summaries import write_guesses

    recordings = tiers.with_corrections(corpus, textgrids) if textgrids else with_own_labels(corpus)
    guard_output(output, input_files(recordings, *corpus, *lexicon, other_input), MODEL)
    report = Report()
    model = fit(recordings, lambda recording, error: report.fail(recording, error, show_failure))
    with replacing(output, MODEL) as temporary:
        model.save(temporary)
    report.done, report.guesses = len(recordings) - len(report.failures), model.guesses
    write_guesses(report, output.parent, f"{output.stem}-guesses.dict", list(lexicon))
    finish(report, verb)
