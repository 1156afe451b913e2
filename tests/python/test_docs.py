"""The manual's Python samples. A comment after `print` is what that line prints."""

import os
import re
import subprocess
import sys

import pytest
from support import ROOT, call

SAMPLES = [
    pytest.param(code, id=f"{page.name}, sample {number}")
    for page in sorted((ROOT / "docs").glob("*.md"))
    for number, code in enumerate(re.findall(r"^```python.*?\n(.*?)^```", page.read_text("utf-8"), re.M | re.S), 1)
]


@pytest.mark.parametrize("code", SAMPLES)
def test_a_sample_prints_what_it_says(code, serve, tmp_path):
    api = serve([call(f"toolu_{city}", "get_weather", city=city) for city in ("Oslo", "Lima")])
    (tmp_path / "sample.py").write_text(code, "utf-8")
    environment = os.environ | api.environment
    printed = subprocess.check_output([sys.executable, "sample.py"], cwd=tmp_path, env=environment, text=True)
    assert printed.splitlines() == re.findall(r"print\(.*  # (.*)", code)
    assert all(request["status"] == 200 for request in api.requests)
