"""The demo: one bundled sentence, aligned and drawn."""

import io
from pathlib import Path

import tiers
from tiers.batch.outputs import guard_folder, spare_output
from tiers.files import PACKAGE, PathLike, read_text
from tiers.formats import textgrid

RECORDING = PACKAGE / "data" / "demo.flac"
TRANSCRIPT = RECORDING.with_suffix(".txt")


def demo(output: PathLike = "tiers-demo") -> list[Path]:
    """Write a recording, its transcript, its TextGrid and a picture; return their paths."""
    guard_folder(output)
    alignment = tiers.load().align(RECORDING, read_text(TRANSCRIPT))
    picture = io.BytesIO()
    alignment.plot(RECORDING).savefig(picture, format="png")
    contents = {
        "demo.flac": RECORDING.read_bytes(),
        "demo.txt": TRANSCRIPT.read_bytes(),
        "demo.TextGrid": textgrid.render(alignment, "demo").encode(),
        "demo.png": picture.getvalue(),
    }
    files = {name: spare_output(Path(output), name) for name in contents}
    for name, content in contents.items():
        files[name].write(content, {})
    return [file.path for file in files.values()]
