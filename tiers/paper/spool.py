"""A list that lives on disk, so that training's memory does not grow with the corpus."""

import pickle
from collections.abc import Iterable, Iterator
from pathlib import Path

from tiers.errors import OutputError


class Spool[Item]:
    """Items written once into a private folder, and read back as often as needed."""

    def __init__(self, folder: Path, items: Iterable[Item]) -> None:
        folder.mkdir()
        self._paths: list[Path] = []
        for item in items:
            self._paths.append(folder / str(len(self._paths)))
            try:
                self._paths[-1].write_bytes(pickle.dumps(item))
            except OSError as error:
                raise OutputError(
                    f"{folder}: cannot keep training's frames ({error.strerror}); "
                    "set TMPDIR to a disk with 60 MB free for each hour of speech"
                ) from error

    def __len__(self) -> int:
        return len(self._paths)

    def __iter__(self) -> Iterator[Item]:
        return (pickle.loads(path.read_bytes()) for path in self._paths)
