"""The examples in docs/api.md print what it says they do."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.conftest import require
from tests.files import ROOT

EXAMPLES = re.findall(
    r"```(sh|python)\n(.*?)```\n\n```text\n(.*?)```", (ROOT / "docs/api.md").read_text("utf-8"), re.DOTALL
)


def test_both_languages_have_an_example():
    assert {language for language, _, _ in EXAMPLES} == {"sh", "python"}


@pytest.mark.parametrize(("language", "code", "output"), EXAMPLES, ids=[example[0] for example in EXAMPLES])
def test_example(live, language, code, output):
    if language == "sh":
        require(shutil.which("curl") and shutil.which("jq"), "curl or jq")
    command = ["bash", "-euo", "pipefail"] if language == "sh" else [sys.executable]
    env = os.environ | {"URL": live.url, "no_proxy": "*"}
    assert subprocess.run([*command, "-c", code], env=env, capture_output=True, text=True, check=True).stdout == output
