"""The shape of the package, as docs/architecture.md draws it."""

import ast
import re
from collections import defaultdict
from graphlib import TopologicalSorter

from commands import ROOT

import tiers

PAGE = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
TABLE = PAGE.partition("## Layers")[2].partition("\n## ")[0]
ROWS = [re.findall(r"`(\w+)`", cell) for cell in re.findall(r"^\| (`.*?) \|", TABLE, re.MULTILINE)]
LAYER = {package: number for number, row in enumerate(ROWS) for package in row}
TREES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_bytes()
    )
    for path in (ROOT / "tiers").rglob("*.py")
    if path.parent.name != "tiers" or not path.name.startswith("__")
}


def names_used(tree):
    """Dotted names that are imported anywhere in a module, or reached as `tiers.load` is."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=aliases):
                yield from (alias.name for alias in aliases)
            case ast.ImportFrom(module=module, names=aliases, level=level):
                assert not level, "imports are absolute"
                yield from (f"{module}.{alias.name}" for alias in aliases)
            case ast.Attribute(value=ast.Name(id="tiers"), attr=name):
                yield f"tiers.{name}"


def module_of(name):
    if (public := name.removeprefix("tiers.")) in tiers._HOMES and name not in TREES:
        return f"tiers.{tiers._HOMES[public]}"
    return name if name in TREES else name.rpartition(".")[0]


IMPORTS = {
    module: {*map(module_of, names_used(tree))} & TREES.keys() - {module}
    for module, tree in TREES.items()
}
# An annotation saves and draws itself, and names the sound that it is drawn over.
IMPORTS["tiers.annotation"] -= {"tiers.formats", "tiers.plotting", "tiers.io.audio"}


def package(module):
    return module.split(".")[1]


def test_the_page_has_every_package_and_only_files_that_exist():
    assert LAYER.keys() == set(map(package, TREES))
    paths = re.findall(r"`([\w/]+\.py)`", PAGE)
    assert [p for p in paths if not (ROOT / p).exists() and not (ROOT / "tiers" / p).exists()] == []


def test_there_is_no_circle():
    assert "tiers.loading" in IMPORTS["tiers.batch.demonstration"]  # by the name `tiers.load`
    TopologicalSorter(IMPORTS).prepare()


def test_packages_import_only_from_the_rows_above():
    def allowed(own, other):
        same_row = LAYER[own] == LAYER[other]
        return own == other or LAYER[other] < LAYER[own] or (same_row and "paper" in (own, other))

    pairs = ((module, other) for module, others in IMPORTS.items() for other in others)
    assert [pair for pair in pairs if not allowed(*map(package, pair))] == []


def test_there_are_at_most_ten_loose_modules():
    assert len(list((ROOT / "tiers").glob("*.py"))) <= 10


def test_no_two_classes_have_one_name():
    homes = defaultdict(list)
    for module, tree in TREES.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(module)
    twice = {name: modules for name, modules in homes.items() if len(modules) > 1}
    assert twice == {}
