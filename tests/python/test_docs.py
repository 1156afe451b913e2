"""The Python samples of the manual and the README. A comment after `print` is what that line prints."""

import os
import re
import subprocess
import sys
import textwrap

import pytest
from support import PATIENCE, ROOT, Api, call, text

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^ *```py(?:thon)?\b.*?\n(.*?)^ *```", re.M | re.S)
SAMPLES = [
    pytest.param(textwrap.dedent(code), id=f"{page.name}, sample {number}")
    for page in PAGES
    for number, code in enumerate(BLOCK.findall(page.read_text("utf-8")), 1)
]
# As for JavaScript's samples, in tests/support/samples.mjs.
SCRIPT = {
    "first": [call(f"toolu_{city}", "get_weather", city=city) for city in ("Oslo", "Lima")],
    "later": [text("Both are mild.")],
}


def test_samples_in_tabs_are_found():
    assert any(sample.id.startswith("running.md") for sample in SAMPLES)


@pytest.mark.parametrize("code", SAMPLES)
def test_a_sample_prints_what_it_says(code, api_servers, tmp_path):
    api, sample = Api(api_servers, SCRIPT), tmp_path / "sample.py"
    sample.write_text(code, "utf-8")
    command, environment = [sys.executable, "-X", "utf8", sample], os.environ | api.environment
    printed = subprocess.check_output(command, cwd=ROOT, env=environment, encoding="utf-8", timeout=3 * PATIENCE)
    assert printed.splitlines() == re.findall(r"print\(.*  # (.*)", code)
    assert all(request["status"] == 200 for request in api.requests)
