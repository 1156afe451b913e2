"""The wheel and the git URL, each in a new environment outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import ROOT, call, text

WHEEL = os.environ.get("TOOLBATCH_WHEEL")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
# Only the wheel's own build need be fast. Compiled dependencies are reused, to keep this one to seconds.
QUICK_BUILD = {
    "CARGO_TARGET_DIR": str(Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"), "python-git")),
    "CARGO_PROFILE_PYTHON_OPT_LEVEL": "0",
    "CARGO_PROFILE_PYTHON_LTO": "off",
    "CARGO_PROFILE_PYTHON_CODEGEN_UNITS": "16",
}

pytestmark = pytest.mark.skipif(not WHEEL, reason="`node scripts/python.mjs` builds the wheel for this")


def commit_working_tree(repository):
    """So that uncommitted work is tested too."""
    listed = subprocess.check_output(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], cwd=ROOT)
    for name in map(os.fsdecode, listed.split(b"\0")):
        if (ROOT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, repository / name)
    identity = "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false"
    for command in ("init --quiet", "add .", f"{identity} commit --quiet -m Test"):
        subprocess.run(["git", *command.split()], cwd=repository, check=True)


def install(requirement, folder):
    venv.create(folder)
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-compile"]
    subprocess.run([*pip, requirement, "anthropic"], cwd=folder, env=ENVIRONMENT | QUICK_BUILD, check=True)
    return python


@pytest.fixture(scope="module")
def pythons(tmp_path_factory):
    repository = tmp_path_factory.mktemp("repository")
    commit_working_tree(repository)
    sources = {"wheel": WHEEL, "git": f"git+{repository.as_uri()}"}
    with ThreadPoolExecutor() as pool:
        return {name: pool.submit(install, source, tmp_path_factory.mktemp(name)) for name, source in sources.items()}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_command_is_installed(pythons, source):
    command = shutil.which("toolbatch", path=pythons[source].result().parent)
    history = json.dumps([{"role": "user", "content": "Go."}, {"role": "assistant", "content": [call("a", "read")]}])
    ended = subprocess.run([command, "check"], input=history, env=ENVIRONMENT, capture_output=True, text=True)
    assert (ended.returncode, "error[missing-result]" in ended.stdout) == (1, True)


def test_one_wheel_serves_every_python_from_3_10():
    assert "-cp310-abi3-" in WHEEL


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_conversation_loses_none_of_200_edits(pythons, source, serve, tmp_path):
    def turns(kind):
        calls = [call(f"{kind}{line}", "append", path=f"{kind}-{line % 4}", line=str(line)) for line in range(200)]
        return [calls[:100], calls[100:], [text("Noted.")]]

    python, api = pythons[source].result(), serve(*turns("sync"), *turns("async"))
    script = shutil.copy(Path(__file__).with_name("conversation.py"), tmp_path)
    printed = subprocess.check_output([python, script], cwd=tmp_path, env=ENVIRONMENT | api.environment)
    package, *edits = json.loads(printed)
    assert Path(package).is_relative_to(python.parents[1])
    assert Path(package).with_name("py.typed").exists()
    for kind, kept in zip(("sync", "async"), edits, strict=True):
        assert kept == {f"{kind}-{file}": [str(line) for line in range(file, 200, 4)] for file in range(4)}
