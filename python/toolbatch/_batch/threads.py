"""Threads for blocking work. Starting one costs more than all else in a call, so idle ones are used again.

A `ThreadPoolExecutor` would not do: the process would wait at exit for every tool and stream that hangs.
"""

from __future__ import annotations

import contextlib
import contextvars
import functools
import os
import queue
import threading
from collections.abc import Callable

IDLE_SECONDS = 60

Inbox = queue.SimpleQueue[Callable[[], object]]

_idle: list[Inbox] = []


def start_thread(work: Callable[[], object]) -> None:
    """It starts at once, and keeps the context variables of its starter."""
    job = functools.partial(contextvars.copy_context().run, work)
    try:
        _idle.pop().put(job)
    except IndexError:
        inbox = Inbox()
        inbox.put(job)
        threading.Thread(target=_serve, args=(inbox,), name="toolbatch", daemon=True).start()


def delay_exit(until: threading.Event) -> None:
    threading.Thread(target=until.wait, name="toolbatch exit", daemon=False).start()


def _serve(inbox: Inbox) -> None:
    while _run_next(inbox):
        pass


def _run_next(inbox: Inbox) -> bool:
    """Tells whether the thread is still wanted."""
    try:
        job = inbox.get(timeout=IDLE_SECONDS)
    except queue.Empty:
        # If it is not among the idle, it has just been taken.
        with contextlib.suppress(ValueError):
            _idle.remove(inbox)
            return False
        return True
    job()
    _idle.append(inbox)
    return True


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)
