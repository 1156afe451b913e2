"""Approvals that edit the input."""

import json
import time
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, SecretStr
from support import call, contents

from toolbatch import Approval, Toolbox, tool

Cents = Annotated[int, AfterValidator(lambda dollars: dollars * 100)]


class Item(BaseModel):
    price: Cents
    note: str = "none"


def test_what_an_edit_leaves_alone_is_transformed_once(way):
    ran = []

    @tool(approval=True)
    def pay(items: list[Item], key: SecretStr, tip: Cents = 3):
        ran.append([*(f"{item.price}{item.note}" for item in items), key.get_secret_value(), tip])

    def annotate(pending):
        pending.input["items"][1].note = "b"
        return True

    tools, reply = Toolbox([pay]), [call("a", "pay", items=[{"price": 5}, {"price": 7}], key="k")]
    edited = way.run(tools, reply, approve=annotate)
    same = way.run(tools, reply, approve=lambda pending: Approval(True, input=pending.input))
    assert ran == [["500none", "700b", "k", 3], ["500none", "700none", "k", 3]]
    assert ["edited" in json.dumps(result.message) for result in (edited, same)] == [True, False]


def test_aliases_and_iterables_outlast_an_edit(way):
    @tool(approval=True)
    def send(sender: Annotated[str, Field(alias="from")], to: str, lines: Iterable[str]):
        return f"{sender} {to} {list(lines)}"

    reply = [call("a", "send", **{"from": "Ada", "to": "Bo", "lines": ["Hi"]})]
    result = way.run(Toolbox([send]), reply, approve=lambda call: Approval(True, input=call.input | {"to": "Cy"}))
    assert "Ada Cy ['Hi']" in str(contents(result))


def test_an_input_that_is_changed_in_place_is_scheduled_anew(way):
    files = {"a": "", "b": ""}

    @tool(writes=["path"], approval=lambda input: input["path"] == "a")
    def append(path: str, line: str):
        before = files[path]
        time.sleep(0.05)
        files[path] = before + line

    reply = [call("1", "append", path="b", line="x"), call("2", "append", path="a", line="y")]
    result = way.run(Toolbox([append]), reply, approve=lambda pending: pending.input.update(path="b") is None)
    assert files == {"a": "", "b": "xy"}
    assert "edited" in str(contents(result)[1])


def test_an_edited_list_that_its_validator_would_change_again_is_denied(way):
    @tool(approval=True)
    def send(to: Annotated[list[str], AfterValidator(lambda names: sorted(name.lower() for name in names))]):
        return to

    reply = [call("a", "send", to=["Zed", "Amy"])]
    result = way.run(Toolbox([send]), reply, approve=lambda call: Approval(True, input={"to": ["amy"]}))
    assert result.calls[0].status == "denied"
