"""Performs the actions of core's command. See `crates/core/src/command/protocol.rs`."""

from __future__ import annotations

import os
import sys

from .. import _core
from .._errors import ToolbatchError
from .files import InputFile, is_folder, names_in
from .streams import write_all

FAILED = 2
INTERRUPTED = 130
STDOUT = 1
STDERR = 2


def main() -> int:
    try:
        terminals = os.isatty(0), os.isatty(STDOUT), os.isatty(STDERR)
        return _run(_core.Command(sys.argv[1:], *terminals))
    except KeyboardInterrupt:
        return INTERRUPTED
    except ToolbatchError as error:
        print(error, file=sys.stderr)
        return FAILED


def _run(command: _core.Command) -> int:
    file: InputFile | None = None
    while True:
        action, path, data, status = command.poll()
        try:
            match action:
                case "open":
                    if file:
                        file.close()
                    file = _open(command, path or "")
                case "read" if file:
                    command.read(file.read())
                case "replace" if file:
                    command.replaced(file.replace(data, path))
                case "print" | "print_error":
                    _print(command, STDOUT if action == "print" else STDERR, data)
                case _:
                    return status
        except OSError as error:
            command.failed(_reason(error))


def _open(command: _core.Command, path: str) -> InputFile | None:
    if is_folder(path):
        command.folder(names_in(path))
        return None
    file = InputFile(path)
    command.opened(file.is_ordinary, file.size, file.is_writable, file.links)
    return file


def _print(command: _core.Command, descriptor: int, data: bytes) -> None:
    try:
        write_all(descriptor, data)
    except OSError as error:
        # Without standard error there is nowhere left to say so.
        if descriptor == STDOUT:
            command.output_lost(_reason(error), isinstance(error, BrokenPipeError))


def _reason(error: OSError) -> str:
    return error.strerror or str(error)
