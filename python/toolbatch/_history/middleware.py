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
class Verdict:
    repaired: APIRequest | None = None
    told: object = None
    """What a listener returned."""


@dataclass(frozen=True)
class Guard(Middleware):
    machine: _core.Guard
    on_repair: Callable[[list[Change], Report], object] | None
    on_skip: Callable[[str], object]

    def handle(self, request: APIRequest, call_next: CallNext) -> APIResponse[Any]:
        repaired = _at_once(self._judge(request, None))
        response = call_next(repaired or request)
        if not repaired or response.status_code != 400:
            return response
        retry = _at_once(self._judge(request, response.text()))
        return call_next(retry) if retry else response

    async def handle_async(self, request: APIRequest, call_next: AsyncCallNext) -> AsyncAPIResponse[Any]:
        repaired = await _awaited(self._judge(request, None))
        response = await call_next(repaired or request)
        if not repaired or response.status_code != 400:
            return response
        retry = await _awaited(self._judge(request, await response.text()))
        return await call_next(retry) if retry else response

    def _judge(self, request: APIRequest, refusal: str | None) -> Verdict:
        try:
            text, body = self.machine.judge(request.method, request.url, request.json, refusal)
        except ToolbatchError as error:
            return Verdict(told=self.on_skip(f"guard did not check a request. {error}"))
        action = loads(text)
        match action["type"]:
            case "warn":
                return Verdict(told=self.on_skip(action["message"]))
            case "send":
                told = self.on_repair and self.on_repair(Change.read_all(action), Report.read(action["report"]))
                return Verdict(request.copy(body=body), told)
            case "refuse":
                refused = from_core(action["error"])
                refused.report = Report.read(action["report"])
                raise refused
        return Verdict()


def _at_once(verdict: Verdict) -> APIRequest | None:
    if inspect.iscoroutine(verdict.told):
        verdict.told.close()
        raise invalid("An async listener of `guard` needs an async client.")
    return verdict.repaired


async def _awaited(verdict: Verdict) -> APIRequest | None:
    if inspect.isawaitable(verdict.told):
        await verdict.told
    return verdict.repaired
