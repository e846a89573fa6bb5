"""Folders named by the hash of what they were made from: bitstreams, netlists and compiled simulations."""

import hashlib
import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path

from tensim.model.errors import InputError


def cache_folder(kind: str) -> Path:
    return Path(os.environ.get("TENSIM_CACHE_DIR") or user_cache_path("tensim")).absolute() / kind


def content_key(*inputs: object) -> str:
    """A hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:32]


def cached(kind: str, key: str, make: Callable[[Path], None]) -> Path:
    """The entry for `key`. If absent, `make` fills a scratch folder, which becomes it only when whole."""
    entry = cache_folder(kind) / key
    if entry.is_dir():
        return entry
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".", dir=entry.parent)
    except OSError as error:
        raise InputError(
            f"Cannot write to the cache {entry.parent}: {error.strerror}. "
            "Set TENSIM_CACHE_DIR to another folder."
        ) from None
    with scratch as name:
        folder = Path(name) / key
        folder.mkdir()
        make(folder)
        try:
            folder.rename(entry)
        except OSError:
            if not entry.is_dir():  # otherwise another process made the same entry first
                raise
    return entry
