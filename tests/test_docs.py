"""Runs the examples in the README and the docs."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
EXAMPLE = re.compile(r"^```(python|pycon|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if EXAMPLE.search(page.read_text())
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_do_what_the_page_says(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    Path("examples").symlink_to(ROOT / "examples")
    Path("books").mkdir()
    Path("books/a.txt").write_text("to be or not to be\n")
    Path("books/b.txt").write_text("be brief\n")
    names = {"__name__": "__main__"}
    for language, text in EXAMPLE.findall(page.read_text()):
        if language == "python":
            exec(text, names)
        elif language == "pycon":
            session = doctest.DocTestParser().get_doctest(text, names, page.name, None, 0)
            assert doctest.DocTestRunner().run(session, clear_globs=False).failed == 0
            names = session.globs
        else:
            for command, expected in re.findall(
                r"^\$ ((?:.*\\\n)*.*)\n([^$]*)", text, re.MULTILINE
            ):
                assert subprocess.check_output(command, shell=True, text=True) == expected
    names.clear()


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
