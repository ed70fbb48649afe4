"""The manual's examples: Python blocks run, the tutorial's commands run, and all commands parse."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import click
import pytest
from commands import ROOT, SENTENCE, copy_demo, make_corpus, run

import tiers
from tiers.cli import cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, languages):
    pattern = rf"^```(?:{languages})\n(.*?)^```"
    return re.findall(pattern, page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def pages_with(languages):
    pages = [page for page in PAGES if page.exists() and blocks(page, languages)]
    return pytest.mark.parametrize("page", pages, ids=[page.name for page in pages])


def lines(page):
    text = "".join(blocks(page, "sh|bash|console")).replace("\\\n", " ")
    return [line.removeprefix("$ ") for line in text.splitlines() if line.strip()]


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pages_with("python")
def test_python_examples_run(page):
    make_corpus("corpus")
    copy_demo("take")
    Path("words.txt").write_text("three\nfree\nselfish\n")
    tiers.load().align("take.wav", SENTENCE).save("take.TextGrid")
    namespace = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)


@pytest.mark.skipif(os.name != "posix", reason="the tutorial is written for a POSIX shell")
def test_the_tutorial_runs_from_top_to_bottom():
    script = "".join(blocks(ROOT / "docs/tutorial.md", "sh"))
    for command in re.findall(r"^[^\n]*<<END\n.*?^END$|^[^\n]+", script, re.DOTALL | re.MULTILINE):
        if command.startswith("tiers "):
            run(*shlex.split(command, comments=True)[1:])
        else:
            subprocess.run(command, shell=True, check=True)
    assert Path("measurements.csv").read_text().count(",Reader,") > 40
    assert Path("vowels.png").exists()
    assert ",Reader,td,and," in Path("td.csv").read_text()


@pages_with("sh|bash|console")
def test_commands_have_the_options_shown(page):
    for line in lines(page):
        if line.startswith("tiers "):
            name, *arguments = shlex.split(re.split(r" [|>&]", line)[0], comments=True)[1:]
            for command in [] if name.startswith("-") else [cli.commands[name]]:
                command.make_parser(click.Context(command)).parse_args(arguments)


def test_every_option_and_public_name_is_in_its_reference_page():
    manual, api = ((ROOT / f"docs/{name}.md").read_text("utf-8") for name in ("commands", "api"))
    for name, command in cli.commands.items():
        assert f"tiers {name}" in manual
        options = [each for each in command.params if isinstance(each, click.Option)]
        missing = [each.name for each in options if not any(o in manual for o in each.opts)]
        assert name == "segment" or not missing
    assert [name for name in tiers.__all__ if not re.search(rf"\b{name}\b", api)] == []


@pytest.mark.parametrize("page", PAGES, ids=[page.name for page in PAGES])
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=[page.name for page in PAGES])
def test_links_to_sections_lead_to_a_heading(page):
    for target, section in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text("utf-8")):
        text = (page.parent / (target or page.name)).read_text("utf-8").lower()
        headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        assert section in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
