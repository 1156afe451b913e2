from __future__ import annotations

import contextlib
import logging
import threading
from collections.abc import Callable, Iterable, Iterator

log = logging.getLogger("toolbatch")


class Signal:
    """Tells work to stop. Any thread may use it."""

    def __init__(self) -> None:
        self.reason: str | None = None
        """Why it was aborted. A call's signal has one after a timeout."""
        self._event = threading.Event()
        self._callbacks: dict[object, Callable[[], object]] = {}

    @property
    def aborted(self) -> bool:
        return self._event.is_set()

    def abort(self, reason: str | None = None) -> None:
        if not self.aborted:
            self.reason = reason
        self._event.set()
        for key in list(self._callbacks):
            self._call(key)

    def wait(self, timeout: float | None = None) -> bool:
        """Blocks until it is aborted, for at most `timeout` seconds. Tells whether it was."""
        return self._event.wait(timeout)

    def on_abort(self, callback: Callable[[], object]) -> Callable[[], object]:
        """Calls back once, in the thread that aborts, or now if that has happened. Gives what takes it back."""
        key = object()
        self._callbacks[key] = callback
        if self.aborted:
            self._call(key)
        return lambda: self._callbacks.pop(key, None)

    def _call(self, key: object) -> None:
        # Only one thread can take it out, so there is no lock for a signal handler to wait on.
        callback = self._callbacks.pop(key, None)
        try:
            if callback is not None:
                callback()
        except Exception:
            log.exception("A callback of `on_abort` failed.")


@contextlib.contextmanager
def watching(signals: Iterable[Signal], callback: Callable[[], object]) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for signal in signals:
            stack.callback(signal.on_abort(callback))
        yield
