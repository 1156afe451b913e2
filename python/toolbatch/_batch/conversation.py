"""Does what core's loop says: sends requests, runs replies, and keeps the history."""

from __future__ import annotations

import asyncio
from collections.abc import Coroutine
from typing import Any

from .. import _core
from .._arguments import limit
from .._errors import ToolbatchError, invalid
from .._objects import loads
from .._reports import Stats
from .._tools.source import is_async
from .batch import Batch, Site
from .partial_result import attach_partial_result
from .request import Request
from .results import LoopResult, LoopState, RunResult, Steering, Turn, Usage
from .settings import Settings
from .signal import watching
from .tasks import soon


class Conversation:
    def __init__(self, site: Site, settings: Settings, request: Request) -> None:
        self._site = site
        self._settings = settings
        self._request = request
        self._definitions = [entry.definition for entry in site.catalogue.entries]
        options = {
            "maxTurns": limit("max_turns", settings.values.get("max_turns"), 1),
            "resume": settings.paused_json,
            "parent": site.caller.parent_id,
            "definitions": [definition.get("name") or definition["type"] for definition in self._definitions],
        }
        # A faulty option must be refused before a request is paid for.
        settings.check()
        opening = _core.opening(request.fields)
        engine = site.caller.process.engine
        self._machine = _core.Loop(opening, _core.dumps(options, mend=True), engine)
        self._last: RunResult | None = None
        self._failure: BaseException | None = None

    @property
    def _messages(self) -> list[Any]:
        messages: list[Any] = self._request.fields["messages"]
        return messages

    @property
    def _reply(self) -> object:
        return self._last.reply if self._last else None

    async def run(self) -> LoopResult:
        try:
            return await self._converse()
        except BaseException as error:
            # A batch that was cut short has left results to record.
            self._next_wait()
            attach_partial_result(error, self._state())
            raise

    async def _converse(self) -> LoopResult:
        while action := self._next_wait():
            match action["type"]:
                case "send":
                    await self._send(action)
                case "resume":
                    await self._answer(self._messages[-1] if self._messages else None, self._settings)
                case "consult":
                    await self._consult(Usage.read(action["usage"]))
                case "exit":
                    if action["exit"] == "max_turns":
                        self._require_not_aborted()
                    return LoopResult(**vars(self._state()), exit=action["exit"])
        self._require_not_aborted()
        assert self._failure
        raise self._failure

    def _next_wait(self) -> dict[str, Any] | None:
        """Performs the actions that keep the request up to date. Gives the next other one, or `None` on failure."""
        fields = self._request.fields
        while json := self._machine.poll():
            action: dict[str, Any] = loads(json)
            match action["type"]:
                case "define":
                    added = [self._definitions[place] for place in action["places"]]
                    fields["tools"] = [*(fields.get("tools") or ()), *added]
                case "record":
                    results = self._last.messages if self._last and action["withResults"] else []
                    self._messages[action["keep"] :] = action["messages"] + results
                case "mend":
                    fields.update(_core.mend(fields))
                case "fail":
                    return None
                case _:
                    return action
        return None

    async def _send(self, action: dict[str, Any]) -> None:
        self._require_not_aborted()
        messages = self._messages[action["from"] : action["until"]] + action["extra"]
        fields = self._request.fields | action["set"] | {"messages": messages}
        fields = {name: value for name, value in fields.items() if name not in action["omit"]}
        try:
            sending = self._request.send(fields, self._site.caller, has_signal=bool(self._settings.signals))
            answer = await self._until_aborted(sending)
        except Exception as error:
            self._failure = error
            # The SDK's errors have the response's body under this name.
            self._machine.failed(_core.dumps(getattr(error, "body", None)))
        else:
            await self._answer(answer, self._settings.without_resume())

    async def _answer(self, answer: object, settings: Settings) -> None:
        batch = Batch(self._site, settings, answer, self._machine)
        try:
            self._failure = (await batch.run()).error
        finally:
            self._last = batch.result or self._last

    async def _consult(self, usage: Usage) -> None:
        on_turn = self._settings.hooks.get("on_turn")
        answered = None
        if on_turn:
            answer_of_hook = on_turn.call(Turn(self._reply, list(self._messages), usage))
            # A loop that has been cancelled still lets the hook save its last turn.
            can_be_stopped = is_async(on_turn.function) and not self._settings.is_aborted
            answered = await (self._until_aborted(answer_of_hook) if can_be_stopped else answer_of_hook)
        if isinstance(answered, dict):
            raise invalid("To steer the loop, `on_turn` must return a `Steering`, and not a dict.")
        # A hook that only saves may well return what its last call did.
        steering = answered if isinstance(answered, Steering) else Steering()
        amended = None
        if steering.request:
            amended = [self._request.update(steering.request), loads(_core.opening(self._request.fields))]
        answer = {"say": steering.say, "stop": steering.stop is True, "request": amended}
        self._machine.steered(_core.dumps(answer, mend=True))

    async def _until_aborted(self, work: Coroutine[Any, Any, object]) -> object:
        if not self._settings.signals:
            return await work
        task = asyncio.ensure_future(work)
        with watching(self._settings.signals, lambda: soon(task.get_loop(), task.cancel)):
            try:
                # Unlike awaiting the task, this raises only if the loop's own task is cancelled.
                await asyncio.wait([task])
            finally:
                task.cancel()
        if task.cancelled():
            self._require_not_aborted()
        return task.result()

    def _require_not_aborted(self) -> None:
        if self._settings.is_aborted:
            raise ToolbatchError("aborted", "The loop was cancelled.")

    def _state(self) -> LoopState:
        summary = loads(self._machine.summary())
        return LoopState(
            reply=self._reply,
            messages=self._messages,
            stats=Stats.read(summary["stats"]),
            usage=Usage.read(summary["usage"]),
            paused=summary.get("paused"),
            container=summary.get("container"),
            unsaid=summary["unsaid"],
        )
