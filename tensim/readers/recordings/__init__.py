"""Files with a frame a row, and how they are cut into samples."""

from tensim.readers.recordings.captures import as_captures, rejoin_stray_breaks
from tensim.readers.recordings.clock import common_rate, read_clock
from tensim.readers.recordings.recording import Recording, recordings_of
from tensim.readers.recordings.windowing import Cut, cut_windows

__all__ = [
    "Cut",
    "Recording",
    "as_captures",
    "common_rate",
    "cut_windows",
    "read_clock",
    "recordings_of",
    "rejoin_stray_breaks",
]
