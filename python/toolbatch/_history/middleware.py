"""The guard, as the official SDK takes it. Only `guard` imports this, since the SDK is no dependency."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from anthropic import APIRequest, APIResponse, AsyncAPIResponse, AsyncCallNext, CallNext, Middleware

from .. import _core
from .._errors import ToolbatchError, from_core, invalid
from .._objects import loads
from .._reports import Change, Report


@dataclass(frozen=True)
class Handling:
    repaired: APIRequest | None = None
    listener_result: object = None
    """It must be awaited before anything is sent, if the listener is async."""


@dataclass(frozen=True)
class Guard(Middleware):
    machine: _core.Guard
    on_repair: Callable[[list[Change], Report], object] | None
    on_skip: Callable[[str], object]

    def handle(self, request: APIRequest, call_next: CallNext) -> APIResponse[Any]:
        repaired = _to_send(self._judge(request, None))
        response = call_next(repaired or request)
        if not repaired or response.status_code != 400:
            return response
        retry = _to_send(self._judge(request, response.text()))
        return call_next(retry) if retry else response

    async def handle_async(self, request: APIRequest, call_next: AsyncCallNext) -> AsyncAPIResponse[Any]:
        repaired = await _to_send_async(self._judge(request, None))
        response = await call_next(repaired or request)
        if not repaired or response.status_code != 400:
            return response
        retry = await _to_send_async(self._judge(request, await response.text()))
        return await call_next(retry) if retry else response

    def _judge(self, request: APIRequest, refusal: str | None) -> Handling:
        try:
            text, body = self.machine.judge(request.method, request.url, request.json, refusal)
        except ToolbatchError as error:
            return Handling(listener_result=self.on_skip(f"guard did not check a request. {error}"))
        action = loads(text)
        match action["type"]:
            case "warn":
                return Handling(listener_result=self.on_skip(action["message"]))
            case "send":
                repaired = request.copy(body=body)
                if not self.on_repair:
                    return Handling(repaired)
                return Handling(repaired, self.on_repair(Change.read_all(action), Report.read(action["report"])))
            case "refuse":
                refused = from_core(action["error"])
                refused.report = Report.read(action["report"])
                raise refused
        return Handling()


def _to_send(handling: Handling) -> APIRequest | None:
    if inspect.iscoroutine(handling.listener_result):
        handling.listener_result.close()
        raise invalid("An async listener of `guard` needs an async client.")
    return handling.repaired


async def _to_send_async(handling: Handling) -> APIRequest | None:
    if inspect.isawaitable(handling.listener_result):
        await handling.listener_result
    return handling.repaired
