"""What every picture shares."""

import io

from matplotlib.figure import Figure

# DejaVu Sans comes with matplotlib and has the IPA. Users' text is never read as mathematics.
PLAIN_TEXT: dict = {"parse_math": False, "usetex": False}


class Picture(Figure):
    """A figure that a notebook shows without pyplot."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()
