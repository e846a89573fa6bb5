"""The look that the report's charts share, and their form in the page."""

import base64
import io
import warnings
from typing import Any

from matplotlib.figure import Figure

from tensim.wording import printable

BLUE, ORANGE, GREY, PALE = "#1f5fae", "#c4560c", "#5c6672", "#d9dee5"
HALF_WIDTH, FULL_WIDTH = 5.4, 11.2  # inches
LONGEST_NAME = 24
STYLE: dict[Any, Any] = {
    "font.size": 10,
    "svg.hashsalt": "tensim",  # the same chart gives the same bytes
    "svg.fonttype": "none",  # the browser has fonts for labels in any script
    "text.parse_math": False,  # a label may hold dollar signs
    "figure.constrained_layout.use": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": PALE,
    "axes.labelcolor": GREY,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "grid.color": "#eef1f4",
    "xtick.color": GREY,
    "ytick.color": GREY,
    "legend.frameon": False,
}


def short(label: object) -> str:
    text = printable(str(label))
    return text if len(text) <= LONGEST_NAME else text[: LONGEST_NAME - 1] + "\N{HORIZONTAL ELLIPSIS}"


def data_url(figure: Figure) -> str:
    """An SVG image. Its rasterised parts keep the page small however many samples they show."""
    content = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(content, format="svg", dpi=200, metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(content.getvalue()).decode()}"
