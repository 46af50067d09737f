"""Imports run one way: no files form a circle, and the crate's folders keep their order."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
CRATE = ROOT / "rust/flatleader/src"
LAYERS = [
    "error",
    "math",
    "data",
    "method",
    "family",
    "fit",
    "kernels",
    "engine",
    "combine",
    "store",
    "tasks",
    "registry",
]


def python_imports():
    """Each module's imports, wherever they stand in it."""
    files = {
        ".".join(path.relative_to(ROOT / "python").with_suffix("").parts): path
        for path in (ROOT / "python").rglob("*.py*")
        if path.suffix != ".pyc"
    }
    files = {name.removesuffix(".__init__"): path for name, path in files.items()}

    def imported(node):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in files else node.module for name in names)

    everything = {name: ast.walk(ast.parse(path.read_bytes())) for name, path in files.items()}
    return {
        name: {one for node in nodes for one in imported(node) if one in files} - {name}
        for name, nodes in everything.items()
    }


def flattened(tree):
    """The paths in the tree of a `use`, each with the name that it binds."""
    while group := re.search(r"([\w:]*)\{([^{}]*)\}", tree):
        parts = [group[1] + part.strip() for part in group[2].split(",") if part.strip()]
        tree = tree[: group.start()] + ",".join(parts) + tree[group.end() :]
    for item in tree.split(","):
        path, _, alias = item.strip().partition(" as ")
        path = path.removesuffix("::self").split("::")
        yield alias or path[-1], path


def rust_imports(source):
    """For each file, those that define what it uses. A re-export is only a way through."""
    codes = {
        tuple(
            part
            for part in path.relative_to(source).with_suffix("").parts
            if part not in ("mod", "lib")
        ): re.sub(r"//.*", "", path.read_text(encoding="utf-8"))
        for path in source.rglob("*.rs")
    }
    use = re.compile(r"(pub(?:\(\w+\))? )?\buse ([^;<]+);")
    bound = {
        module: dict(pair for _, tree in use.findall(code) for pair in flattened(tree))
        for module, code in codes.items()
    }

    def definers(module, path):
        name, *rest = path
        step = {"crate": (), "self": module, "super": module[:-1]}.get(name, (*module, name))
        if step in codes:
            return definers(step, rest) if rest else {step}
        if name == "*":
            return {one for own in bound[module].keys() - {"*"} for one in definers(module, [own])}
        own = bound[module].get(name)
        return definers(module, own + rest) if own and own[0] != name else {module}

    def paths(code):
        yield from (
            path for pub, tree in use.findall(code) if not pub for _, path in flattened(tree)
        )
        inline = re.findall(r"\b(?:crate|super)(?:::\w+)+", use.sub("", code))
        yield from (path.split("::") for path in inline)

    return {
        module: {one for path in paths(code) for one in definers(module, path)} - {module}
        for module, code in codes.items()
    }


@pytest.mark.parametrize(
    "imports",
    [python_imports, lambda: rust_imports(CRATE), lambda: rust_imports(ROOT / "rust/bindings/src")],
    ids=["python", "crate", "bindings"],
)
def test_no_files_form_a_circle(imports):
    graph = imports()
    assert sum(map(len, graph.values())) > len(graph), "the imports were not found"
    graphlib.TopologicalSorter(graph).prepare()  # Its error lists the circle.


def test_each_layer_uses_only_those_before_it():
    def height(module):
        return LAYERS.index(module[0]) if module and module[0] in LAYERS else len(LAYERS)

    graph = rust_imports(CRATE)
    assert {path.name for path in CRATE.iterdir() if path.is_dir()} <= set(LAYERS)
    assert [(a, b) for a in graph for b in graph[a] if height(b) > height(a)] == []
