"""Files that a kill or a power cut leaves either whole or as they were."""

import fcntl
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

Stored = TypeVar("Stored")


class CampaignError(Exception):
    """Its text is for the administrator."""


def sync(path: Path) -> None:
    handle = os.open(path, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


@contextmanager
def replacing(path: Path, mode: int | None = None) -> Iterator[BinaryIO]:
    if not path.parent.is_dir():
        raise FileNotFoundError(f"{path.parent} is no folder")
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with partial.open("wb") as file:
            yield file
        if mode is not None:
            partial.chmod(mode)
        elif path.exists():
            shutil.copymode(path, partial)
        sync(partial)
        partial.replace(path)
        sync(path.parent)
    finally:
        partial.unlink(missing_ok=True)


def write(path: Path, content: bytes, mode: int | None = None) -> None:
    with replacing(path, mode) as file:
        file.write(content)


def copy(source: Path, path: Path, mode: int | None = None) -> None:
    with source.open("rb") as original, replacing(path, mode) as file:
        shutil.copyfileobj(original, file)


def write_json(path: Path, fields: dict[str, Any]) -> None:
    write(path, json.dumps(fields, indent=1).encode() + b"\n")


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """For work on stored JSON, which may have been cut short or edited."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise CampaignError(f"{path} is damaged: {error!r}") from error


def read_json(path: Path, newest: int, make: Callable[[int, dict[str, Any]], Stored]) -> Stored:
    """`make` takes the file's format and its other fields."""
    with blaming(path):
        fields = json.loads(path.read_text())
        if (version := fields.pop("format")) not in range(1, newest + 1):
            raise CampaignError(f"{path}: format {version} is unknown to this release")
        return make(version, fields)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    with (folder / ".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
