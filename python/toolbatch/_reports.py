"""What the history functions give. Each `read` takes core's JSON."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

History = TypeVar("History")
Severity = Literal["error", "warning", "hint"]


@dataclass(frozen=True)
class Span:
    """Where something is in a text: `text[start:end]`. Lines and columns count from 1."""

    start: int
    end: int
    line: int
    column: int

    @staticmethod
    def read(data: dict[str, Any] | None) -> Span | None:
        return Span(**data) if data else None


@dataclass(frozen=True)
class Place:
    """A place in the input, such as `messages.1.content.0`."""

    path: str
    span: Span | None


@dataclass(frozen=True)
class Diagnostic:
    """One fault."""

    rule: str
    severity: Severity
    """`error`: the API rejects it. `warning`: harmful, or sources conflict. `hint`: advice."""
    path: str
    message: str
    ids: list[str] = field(repr=False)
    """The ids of the calls involved."""
    help: str = field(repr=False)
    """What to do."""
    fixable: bool = field(repr=False)
    """Whether `repair` fixes it."""
    span: Span | None = field(repr=False)
    related: list[Place] = field(repr=False)
    """The other ends of the pairs involved."""

    def __str__(self) -> str:
        return f"{self.path}: {self.severity} {self.rule}: {self.message}"

    @staticmethod
    def read(data: dict[str, Any]) -> Diagnostic:
        return Diagnostic(
            rule=data["rule"],
            severity=data["severity"],
            path=data["path"],
            message=data["message"],
            ids=data["ids"],
            help=data["help"],
            fixable=data["fixable"],
            span=Span.read(data.get("span")),
            related=[Place(place["path"], Span.read(place.get("span"))) for place in data["related"]],
        )


@dataclass(frozen=True)
class Stats:
    """Counts of client calls."""

    calls: int
    tool_turns: int
    parallel_turns: int
    calls_per_tool_turn: float
    """Above 1.0 when parallel tool use works."""
    widest: int
    """The most calls in one turn."""

    @staticmethod
    def read(data: dict[str, Any]) -> Stats:
        return Stats(data["calls"], data["toolTurns"], data["parallelTurns"], data["callsPerToolTurn"], data["widest"])


@dataclass(frozen=True)
class Report:
    """The verdict on a history. It is true if there is no error."""

    ok: bool
    format: str
    """What the input turned out to be."""
    dialect: str
    """Whose rules it was judged by."""
    diagnostics: list[Diagnostic]
    stats: Stats = field(repr=False)

    def __bool__(self) -> bool:
        return self.ok

    @staticmethod
    def read(data: dict[str, Any]) -> Report:
        diagnostics = [Diagnostic.read(found) for found in data["diagnostics"]]
        return Report(data["ok"], data["format"], data["dialect"], diagnostics, Stats.read(data["stats"]))


@dataclass(frozen=True)
class LogEntry:
    """One request of a log."""

    line: int
    """Where it starts, from 1. Among objects, this counts the requests."""
    report: Report
    """A request that cannot be read has one error, of the rule `unreadable`."""


@dataclass(frozen=True)
class LogReport:
    """The verdicts on the requests of a log. It is true if none has an error."""

    ok: bool
    entries: list[LogEntry] = field(repr=False)
    totals: dict[str, int]
    """How many faults each rule found, the commonest first."""

    def __bool__(self) -> bool:
        return self.ok

    @staticmethod
    def read(data: dict[str, Any]) -> LogReport:
        entries = [LogEntry(entry["line"], Report.read(entry["report"])) for entry in data["entries"]]
        return LogReport(data["ok"], entries, data["totals"])


@dataclass(frozen=True)
class Change:
    """One thing that a repair did."""

    rule: str
    path: str
    message: str
    ids: list[str] = field(repr=False)
    removed: list[Any] = field(repr=False)
    """All that it took out of the history."""
    line: int | None = field(repr=False)
    """In a log, the line of its request."""

    @staticmethod
    def read(data: dict[str, Any]) -> Change:
        return Change(data["rule"], data["path"], data["message"], data["ids"], data["removed"], data.get("line"))

    @staticmethod
    def read_all(data: dict[str, Any]) -> list[Change]:
        return [Change.read(change) for change in data["changes"]]


@dataclass(frozen=True)
class Repaired(Generic[History]):
    """A repaired history."""

    output: History = field(repr=False)
    """In the input's form. It is the input itself when there was nothing to do."""
    changes: list[Change]
    report: Report
    """The check of `output`."""
    converted: bool
    """Whether the input was in a format that comes out as plain JSON."""


@dataclass(frozen=True)
class Trimmed(Generic[History]):
    """A trimmed history."""

    output: History = field(repr=False)
    dropped: int
    """How many messages were dropped."""
    changes: list[Change]
    """What else had to change, such as thinking that the cut invalidates."""


@dataclass(frozen=True)
class Explanation:
    """What an API error means."""

    rule: str
    about_history: bool
    """False for an error about something else, such as a rate limit."""
    cause: str
    help: str
    diagnostics: list[Diagnostic]
    """The places in the history, if one was given, that the error is about."""
    unreadable: str | None
    """Why that history could not be read."""

    @staticmethod
    def read(data: dict[str, Any]) -> Explanation:
        return Explanation(
            rule=data["rule"],
            about_history=data["aboutHistory"],
            cause=data["cause"],
            help=data["help"],
            diagnostics=[Diagnostic.read(found) for found in data["diagnostics"]],
            unreadable=data.get("unreadable"),
        )


@dataclass(frozen=True)
class Rule:
    """One kind of fault."""

    name: str
    severity: Severity
    cause: str = field(repr=False)
    help: str = field(repr=False)
    api_errors: list[str] = field(repr=False)
    """Parts of the errors that the API answers with. `…` stands for any text."""
    source: str = field(repr=False)
    """What the rule rests on."""
    dialects: list[str] = field(repr=False)
    """Those in which it applies."""
    example: str = field(repr=False)
    """A small history with the fault, as JSON."""

    @staticmethod
    def read(data: dict[str, Any]) -> Rule:
        return Rule(
            name=data["name"],
            severity=data["severity"],
            cause=data["cause"],
            help=data["help"],
            api_errors=data["apiErrors"],
            source=data["source"],
            dialects=data["dialects"],
            example=data["example"],
        )
