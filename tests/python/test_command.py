"""What the command does to files and streams. Its words are core's, and are tested there."""

import json
import os
import subprocess
import sys

import pytest
from support import call

import toolbatch
from toolbatch import check
from toolbatch._command.main import main

COMMAND = [sys.executable, "-m", "toolbatch"]
QUESTION = {"role": "user", "content": "Где это?"}
BROKEN = json.dumps([QUESTION, {"role": "assistant", "content": [call("a", "read")]}], ensure_ascii=False).encode()
on_unix = pytest.mark.skipif(os.name != "posix", reason="it needs Unix's links, modes or pipes")


def transcript():
    result = {"type": "tool_result", "tool_use_id": "read:0", "content": "Read."}
    turns = [("user", "Go."), ("assistant", [call("read:0", "read")]), ("user", [result])]
    rows = [
        {"parentUuid": f"u{row - 1}" if row else None, "uuid": f"u{row}", "sessionId": "s", "type": role}
        | {"message": {"role": role, "content": content}}
        for row, (role, content) in enumerate(turns)
    ]
    return "".join(f"{json.dumps(row)}\r\n" for row in rows).encode()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(*words, input=b"", **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run([*COMMAND, *words], input=input, **streams)


def test_the_status_is_that_of_the_worst_file(folder):
    (folder / "good.json").write_text(json.dumps([QUESTION]), "utf-16")
    (folder / "bad.json").write_bytes(BROKEN)
    lines = [["good.json"], ["good.json", "bad.json"], ["absent.json", "bad.json"], [], ["--nope"]]
    ended = [run("check", *words) for words in lines]
    assert [one.returncode for one in ended] == [0, 1, 2, 2, 2]
    assert (b"absent.json: No such file" in ended[2].stderr, b"bad.json:1:" in ended[2].stdout) == (True, True)
    assert run("--version").stdout.decode() == f"{toolbatch.__version__}\n"


def test_bytes_pass_through_the_streams_whatever_the_locale():
    long = BROKEN.replace(b"?", b"?" * 3_000_000)
    ended = run("repair", input=long, env=os.environ | {"PYTHONIOENCODING": "ascii", "LC_ALL": "C"})
    assert (ended.returncode, ended.stdout.strip()) == (0, toolbatch.repair(long).output)
    assert b"[missing-result]" in ended.stderr


@on_unix
def test_a_folder_is_searched_without_its_pipes_and_loops(folder):
    (folder / "inner").mkdir()
    (folder / "inner/ü.json").write_bytes(BROKEN)
    (folder / "inner/loop").symlink_to(folder)
    (folder / "self.json").symlink_to("self.json")
    os.mkfifo(folder / "pipe.json")
    ended = run("check", "--json", ".")
    assert ended.returncode == 1
    assert [os.path.normpath(report["file"]) for report in json.loads(ended.stdout)] == ["inner/ü.json"]
    assert run("check", b"\xff.json").returncode == 2


@on_unix
def test_a_file_is_replaced_through_its_link_unless_that_would_harm(folder):
    real, fixed, linked = files = [folder / f"{name}.json" for name in ("real", "fixed", "linked")]
    for file in files:
        file.write_bytes(BROKEN)
    real.chmod(0o640)
    fixed.chmod(0o444)
    (folder / "link.json").symlink_to("real.json")
    (folder / "other.json").hardlink_to(linked)
    assert run("repair", "--write", "fixed.json", "linked.json", "link.json").returncode == 2
    assert [file.read_bytes() for file in files] == [toolbatch.repair(BROKEN).output, BROKEN, BROKEN]
    assert (real.stat().st_mode & 0o777, (folder / "link.json").is_symlink(), len(os.listdir())) == (0o640, True, 5)


@on_unix
def test_a_transcripts_backup_overwrites_nothing_and_is_as_private(folder):
    file, older, backup = (folder / f"session.jsonl{end}" for end in ("", ".bak", ".1.bak"))
    file.write_bytes(transcript())
    file.chmod(0o600)
    older.write_text("Older.")
    assert run("repair", "--write", file.name).returncode == 0
    assert check(file.read_bytes())
    assert (older.read_text(), backup.read_bytes(), backup.stat().st_mode & 0o777) == ("Older.", transcript(), 0o600)


def test_a_file_that_grows_meanwhile_is_left(folder, monkeypatch, capfd):
    file, sync = folder / "session.jsonl", os.fsync
    file.write_bytes(transcript())
    monkeypatch.setattr(os, "fsync", lambda draft: file.write_bytes(transcript() + b"{}") and sync(draft))
    monkeypatch.setattr(sys, "argv", ["toolbatch", "repair", "--write", file.name])
    assert (main(), "changed meanwhile" in capfd.readouterr().err) == (2, True)
    assert (file.read_bytes(), os.listdir()) == (transcript() + b"{}", [file.name])


@on_unix
def test_a_closed_pipe_fails_quietly_and_every_file_is_still_repaired(folder):
    files = [folder / f"{number}.json" for number in range(3)]
    for file in files:
        file.write_bytes(BROKEN)
    reader, writer = os.pipe()
    os.close(reader)
    checked, repaired = run("check", *files, stdout=writer), run("repair", "--write", "--json", *files, stdout=writer)
    os.close(writer)
    assert (checked.returncode, checked.stderr, repaired.returncode) == (2, b"", 2)
    assert all(check(file.read_bytes()) for file in files)


@on_unix
def test_pipes_that_do_not_block_lose_nothing():
    long = BROKEN.replace(b"?", b"?" * 1_000_000)

    def unblock():
        for descriptor in (0, 1):
            os.set_blocking(descriptor, False)

    assert run("repair", input=long, preexec_fn=unblock).stdout.strip() == toolbatch.repair(long).output
