from __future__ import annotations

import contextlib
import os
import shutil
import stat
import sys
import tempfile
from typing import Literal

from .streams import read_some


def is_folder(path: str) -> bool:
    return path != "-" and os.path.isdir(path)


def names_in(folder: str) -> list[str]:
    """A folder's name ends in a slash. Pipes, and links that lead to no file, are left out."""
    names = []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                names.append(f"{entry.name}/")
            elif os.path.isfile(entry):
                names.append(entry.name)
    return names


class InputFile:
    def __init__(self, path: str) -> None:
        self._path = path
        self._file = open(0 if path == "-" else path, "rb", buffering=0, closefd=path != "-")  # noqa: SIM115
        self._status = os.fstat(self._file.fileno())
        self.is_ordinary = stat.S_ISREG(self._status.st_mode)
        self.size = self._status.st_size if self.is_ordinary else 0
        # Root may write any file.
        self.is_writable = self._status.st_mode & 0o222 != 0 and os.access(path, os.W_OK)
        self.links = self._status.st_nlink

    def read(self) -> bytes:
        return read_some(self._file)

    def close(self) -> None:
        self._file.close()

    def replace(self, content: bytes, backup: str | None) -> Literal["replaced", "changed", "backup_exists"]:
        """A reader sees the old file or the new one, never a part. Links, mode and owner stay."""
        if backup is not None and os.path.lexists(backup):
            return "backup_exists"
        # Windows replaces no file that is open.
        self.close()
        target = os.path.realpath(self._path)
        descriptor, draft = tempfile.mkstemp(prefix=".toolbatch-", dir=os.path.dirname(target))
        try:
            with open(descriptor, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(descriptor)
            self._give_owner_and_mode(draft)
            if backup is not None:
                self._copy(target, backup)
            if _identity(os.stat(target)) != _identity(self._status):
                if backup is not None:
                    os.remove(backup)
                return "changed"
            os.replace(draft, target)
            return "replaced"
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.remove(draft)

    def _copy(self, target: str, backup: str) -> None:
        """Nobody who may not read the file can read its copy, even for a moment."""
        with open(backup, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)):
            pass
        try:
            shutil.copyfile(target, backup)
            self._give_owner_and_mode(backup)
        except BaseException:
            os.remove(backup)
            raise

    def _give_owner_and_mode(self, path: str) -> None:
        if sys.platform != "win32":
            # Only root may give a file away; anyone else becomes its owner, as with an editor.
            with contextlib.suppress(OSError):
                os.chown(path, self._status.st_uid, self._status.st_gid)
        os.chmod(path, stat.S_IMODE(self._status.st_mode))


def _identity(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ino, status.st_size, status.st_mtime_ns
