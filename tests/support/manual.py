"""Extracts examples from the manual."""

import re
from pathlib import Path

DOCS_DIRECTORY = Path(__file__).parents[2] / "docs"


def read_code_blocks(page, language, section=None):
    """Returns the fenced blocks of `language` in `page`, or only those under the level 2 heading `section`."""
    text = (DOCS_DIRECTORY / page).read_text(encoding="utf-8")
    if section is not None:
        _, text = text.split(f"\n## {section}\n")
        text = text.partition("\n## ")[0]
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
