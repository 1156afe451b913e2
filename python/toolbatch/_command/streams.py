"""Reads and writes without a buffer, which would report lost output too late to act on."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import BinaryIO, TypeVar

Transferred = TypeVar("Transferred")

CHUNK = 1 << 20


def read_some(file: BinaryIO) -> bytes:
    return _when_ready(lambda: file.read(CHUNK))


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    with open(descriptor, "wb", buffering=0, closefd=False) as file:
        while rest:
            rest = rest[_when_ready(lambda: file.write(rest)) :]  # noqa: B023


def _when_ready(transfer: Callable[[], Transferred | None]) -> Transferred:
    """Waits while a pipe that does not block has nothing to give, or no room."""
    while (transferred := transfer()) is None:
        time.sleep(0.001)
    return transferred
