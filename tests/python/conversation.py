"""A user's program, which test_install.py runs. It prints where toolbatch is, and the edits that were kept."""

import asyncio
import json
import time
from pathlib import Path

import anthropic

import toolbatch
from toolbatch import Toolbox, check, guard, tool


@tool(writes=["path"])
def append(path: Path, line: str) -> str:
    """Append a line to a file."""
    before = path.read_text() if path.exists() else ""
    time.sleep(0.001)
    path.write_text(f"{before}{line}\n")
    return "Appended."


@tool(writes=["path"], name="append")
async def append_later(path: Path, line: str) -> str:
    before = path.read_text() if path.exists() else ""  # noqa: ASYNC240
    await asyncio.sleep(0.001)
    path.write_text(f"{before}{line}\n")  # noqa: ASYNC240
    return "Appended."


def kept(result, folder):
    assert (result.exit, check(result.messages).ok) == ("done", True)
    return {file.name: file.read_text().split() for file in Path().glob(f"{folder}-*")}


request = {"model": "claude-opus-5-6", "max_tokens": 1024, "messages": [{"role": "user", "content": "Take notes."}]}
blocking = Toolbox([append]).loop(anthropic.Anthropic(middleware=[guard()]), **request)
awaited = asyncio.run(Toolbox([append_later]).aloop(anthropic.AsyncAnthropic(), **request, stream=True))
print(json.dumps([toolbatch.__file__, kept(blocking, "sync"), kept(awaited, "async")]))
