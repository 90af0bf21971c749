"""Every relative link, anchor and mention of a manual page resolves."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MANUAL_PAGES = sorted(ROOT.glob("docs/*.md"))
MARKDOWN_FILES = [*sorted(ROOT.glob("*.md")), *MANUAL_PAGES, *sorted(ROOT.glob("sdk/*/*.md"))]


def read_prose(path):
    return re.sub(r"^ *```.*?^ *```", "", path.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)


def list_anchors(path):
    """Applies GitHub's rule: lower case, punctuation removed, spaces replaced by hyphens."""
    headings = re.findall(r"^#+ (.+)$", read_prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def find_broken_links(path):
    broken_links = []
    for link in re.findall(r"\]\((?!https?://)([^)]+)\)", read_prose(path)):
        relative_path, _, anchor = link.partition("#")
        target = path.parent / relative_path if relative_path else path
        if not target.exists() or (anchor and anchor not in list_anchors(target)):
            broken_links.append(link)
    return broken_links


@pytest.mark.parametrize("page", MARKDOWN_FILES, ids=lambda page: str(page.relative_to(ROOT)))
def test_relative_links_and_anchors_resolve(page):
    assert find_broken_links(page) == []


def test_missing_file_and_missing_anchor_are_reported(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# `pombo dev`, locally\n[a](#pombo-dev-locally) [b](page.md#absent) [c](absent.md)\n")

    assert find_broken_links(page) == ["page.md#absent", "absent.md"]


def test_pages_that_source_files_mention_exist():
    mentioned_pages = subprocess.check_output(
        ["git", "grep", "-IhoE", r"docs/[a-z-]+\.md"], cwd=ROOT, text=True
    ).split()

    assert {page for page in mentioned_pages if not (ROOT / page).exists()} == set()


def test_readme_links_to_every_page():
    readme = read_prose(ROOT / "README.md")

    assert [page.name for page in MANUAL_PAGES if f"](docs/{page.name})" not in readme] == []
