"""The event loops that drive blocking callers' batches. Making one costs as much as starting eight calls."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import os
import threading

from . import threads
from .tasks import run_until_stopped


class Driver:
    """An event loop in a thread. It serves one caller at a time, since tools' validators run on it and may block."""

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self._retirement: asyncio.TimerHandle | None = None
        threading.Thread(target=self._serve, name="toolbatch driver", daemon=True).start()

    def release(self) -> None:
        """Called on its loop. It ends unless another caller soon takes it."""
        if self._retirement:
            self._retirement.cancel()
        self._retirement = self.loop.call_later(threads.IDLE_SECONDS, self._retire, context=contextvars.Context())
        _idle.append(self)

    def _retire(self) -> None:
        # If it is not among the idle, it has been taken.
        with contextlib.suppress(ValueError):
            _idle.remove(self)
            self.loop.stop()

    def _serve(self) -> None:
        run_until_stopped(self.loop)
        self.loop.close()


_idle: list[Driver] = []


def take_driver() -> Driver:
    try:
        return _idle.pop()
    except IndexError:
        return Driver()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)
