"""Fails if two Rust modules import each other, or if a crate depends on something that it must do without."""

import re
import subprocess
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]

# Each package, and the packages that must not be among its dependencies.
FORBIDDEN = {
    "contract-lang": ["shakmaty", "sled", "axum"],
    "countersign-ledger": ["shakmaty", "axum"],
    "countersign-service": ["shakmaty"],
    "countersign-client": ["shakmaty", "sled", "axum"],
    "countersign-gate": ["shakmaty"],
    "countersign-chess": ["sled", "axum"],
    "countersign-engine": ["sled", "axum"],
    "countersign-player": ["sled", "axum"],
    "countersign": ["aws-lc-sys", "signed_note"],
}

# A module, or an item in one, as the names that lead to it from the root of its crate.
RustPath = tuple[str, ...]


def without_comments_and_tests(source: str) -> str:
    source = re.split(r"#\[cfg\(test\)\]\s*mod \w+ \{", source)[0]
    return re.sub(r"(?m)^\s*//.*$", "", source)


def expanded(tree: str) -> Iterator[str]:
    """Each path in the tree of a `use`: `a::{b, c::{d}}` gives `a::b` and `a::c::d`."""
    innermost = re.search(r"([\w:]*)\{([^{}]*)\}", tree)
    if innermost is None:
        yield from (path.strip() for path in tree.split(",") if path.strip())
        return
    paths = ",".join(innermost[1] + item.strip() for item in innermost[2].split(",") if item.strip())
    yield from expanded(tree[: innermost.start()] + paths + tree[innermost.end() :])


class Crate:
    def __init__(self, source_folder: Path) -> None:
        self.sources: dict[RustPath, str] = {}
        for file in source_folder.rglob("*.rs"):
            parts = file.relative_to(source_folder).with_suffix("").parts
            if parts[0] != "bin" and parts[-1] != "tests":
                module = parts[:-1] if parts[-1] in ("mod", "lib") else parts
                self.sources[module] = without_comments_and_tests(file.read_text())

    def absolute(self, module: RustPath, path: str) -> RustPath | None:
        """`path` as it is written in `module`. It is None for a path into another crate."""
        names = path.split(" as ")[0].split("::")
        if names[0] == "crate":
            return tuple(names[1:])
        if names[0] not in ("self", "super") and (*module, names[0]) not in self.sources:
            return None
        for name in names:
            if name == "super":
                module = module[:-1]
            elif name != "self":
                module = (*module, name)
        return module

    def uses(self, module: RustPath, prefix: str) -> Iterator[str]:
        for tree in re.findall(rf"(?m)^\s*{prefix}use ([^;]+);", self.sources[module]):
            yield from expanded(tree)

    def defining_module(self, path: RustPath) -> RustPath | None:
        """The module that defines the item at `path`. Re-exports are followed."""
        length = max(length for length in range(len(path) + 1) if path[:length] in self.sources)
        module = path[:length]
        if length == len(path):
            return module
        for used in self.uses(module, r"(?:pub\S* )?"):
            if re.split(r"::| as ", used)[-1] == path[length]:
                target = self.absolute(module, used)
                return None if target is None else self.defining_module(target)
        return module

    def imports(self, module: RustPath) -> set[RustPath]:
        """The modules whose items `module` uses. A re-export is no use."""
        code = re.sub(r"(?m)^\s*(pub\S* )?use [^;]+;|pub\(in [^)]*\)", "", self.sources[module])
        written = [*self.uses(module, ""), *re.findall(r"(?<![\w:$])\w+(?:::\w+)+", code)]
        paths = [self.absolute(module, path) for path in written]
        found = [self.defining_module(path) for path in paths if path is not None]
        return {other for other in found if other is not None and other != module}


def cycles(source_folder: Path) -> Iterator[str]:
    crate = Crate(source_folder)
    graph = {module: crate.imports(module) for module in crate.sources}
    while True:
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            cycle: list[RustPath] = error.args[1]
            names = " <- ".join("::".join(module) or "lib" for module in cycle)
            yield f"{source_folder.relative_to(ROOT)} has a cycle of imports: {names}"
            graph[cycle[1]].discard(cycle[0])
        else:
            return


def forbidden_dependencies() -> Iterator[str]:
    for package, forbidden in FORBIDDEN.items():
        command = ["cargo", "tree", "--package", package, "--edges", "normal", "--prefix", "none"]
        lines = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
        dependencies = {line.split()[0] for line in lines}
        yield from (f"{package} depends on {name}" for name in forbidden if name in dependencies)


def main() -> None:
    """With folders of crates as arguments, it looks only for cycles in those."""
    if sys.argv[1:]:
        faults = [fault for folder in sys.argv[1:] for fault in cycles(ROOT / folder / "src")]
    else:
        libraries = subprocess.check_output(["git", "ls-files", "*/src/lib.rs"], cwd=ROOT, text=True).split()
        faults = [fault for library in libraries for fault in cycles((ROOT / library).parent)]
        faults.extend(forbidden_dependencies())
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
