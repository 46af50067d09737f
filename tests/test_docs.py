"""Every example in the README and the manual runs, and prints what it shows."""

import doctest
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import flatleader as fl

ROOT = Path(__file__).parents[1]
DESCRIPTION = ROOT / tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["readme"]
PAGES = [ROOT / "README.md", DESCRIPTION, *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working directory that looks like the repository's, and that examples may write to."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")


@every_page
def test_python_examples(page, folder):
    assert not blocks(page, "python"), "write examples as pycon, so that they run"
    source = "\n".join(blocks(page, "pycon"))
    examples = doctest.DocTestParser().get_doctest(source, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner(optionflags=FLAGS).run(examples).failed == 0


@every_page
def test_command_line_examples(page, folder):
    package = str(Path(fl.__file__).parents[1])
    environment = {**os.environ, "COLUMNS": "100", "PYTHONPATH": package}
    alias = f'flatleader() {{ "{sys.executable}" -m flatleader "$@"; }}\n'
    for block in blocks(page, "console"):
        for example in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
            command, _, shown = example.partition("\n")
            run = subprocess.run(
                ["bash", "-c", alias + command],
                env=environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            assert doctest.OutputChecker().check_output(shown, run.stdout, FLAGS), run.stdout


@every_page
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


@pytest.mark.parametrize("page", [DESCRIPTION, ROOT / "rust" / "flatleader" / "README.md"])
def test_an_index_page_needs_no_other_file(page):
    assert not re.search(r"\]\((?!https:)", page.read_text())


def test_the_api_page_names_everything_public():
    text = (ROOT / "docs" / "api.md").read_text() + (ROOT / "docs" / "families.md").read_text()
    assert [name for name in fl.__all__ if not re.search(rf"`{name}\b", text)] == []
