"""Checks the rules that docs/architecture.md sets for the Rust crates' sources.

1. No modules import each other in a circle. A folder counts as one module among its siblings, and
   its own files are held to the same rule among themselves.
2. A crate with no `unsafe` forbids it.
3. No library names one of the command's flags in a string.
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

Module = tuple[str, ...]

ROOT = Path(__file__).resolve().parent.parent
FRONT_ENDS = {"pcalab-cli"}
STRING = re.compile(r'"(?:[^"\\]|\\.)*"', re.DOTALL)
USE = re.compile(r"\buse\s+([^;]+);")


def code_of(file: Path) -> str:
    """The text of a source file, without its comment lines, characters and unit tests."""
    text = re.split(r"#\[cfg\(test\)\]\s*mod \w+ \{", file.read_text())[0]
    text = re.sub(r"^\s*//.*$", "", text, flags=re.MULTILINE)
    return re.sub(r"'\\?\"'", "", text)


def paths_in(tree: str) -> Iterator[Module]:
    """Each path that the text after a `use` brings in."""
    prefixes: list[Module] = [()]
    path: Module = ()
    for token in re.findall(r"\bas\s+\w+|\w+|[{},]", tree + ","):
        if token == "{":
            prefixes.append(prefixes[-1] + path)
            path = ()
        elif token in ",}":
            if path:
                yield prefixes[-1] + path
            if token == "}":
                prefixes.pop()
            path = ()
        elif not token.startswith("as "):
            path += (token,)


class Crate:
    """The modules of one crate, and what each imports."""

    def __init__(self, folder: Path) -> None:
        self.name = folder.name
        self.code: dict[Module, str] = {}
        for file in (folder / "src").rglob("*.rs"):
            parts = file.relative_to(folder / "src").with_suffix("").parts
            if parts[-1] not in ("main", "tests"):
                self.code[parts[:-1] if parts[-1] in ("lib", "mod") else parts] = code_of(file)
        self.uses = {
            module: [path for tree in USE.findall(STRING.sub("", code)) for path in paths_in(tree)]
            for module, code in self.code.items()
        }

    def home(self, module: Module, path: Module) -> Module | None:
        """The module that defines what `path` names in `module`, or None if another crate does."""
        if not path:
            return module
        first, rest = path[0], path[1:]
        if first in ("crate", "super", "self"):
            return self.home({"crate": (), "super": module[:-1], "self": module}[first], rest)
        if (*module, first) in self.code and (rest or not self.imports(module, first)):
            return self.home((*module, first), rest)
        for imported in self.imports(module, first):
            is_own = (
                imported[0] in ("crate", "super", "self") or (*module, imported[0]) in self.code
            )
            return self.home(module, imported + rest) if is_own else None
        return module

    def imports(self, module: Module, name: str) -> list[Module]:
        """The paths by which `module` imports `name` from outside the child of that name."""
        return [path for path in self.uses[module] if path[-1] == name and name not in path[:-1]]

    def circles(self) -> Iterator[str]:
        siblings: dict[Module, set[Module]] = {}
        for module, code in self.code.items():
            inline = re.findall(r"\b(?:crate|super)(?:::\w+)+", USE.sub("", STRING.sub("", code)))
            for path in self.uses[module] + [tuple(text.split("::")) for text in inline]:
                target = self.home(module, path) if path[0] in ("crate", "super") else None
                for depth, (ours, theirs) in enumerate(zip(module, target or (), strict=False)):
                    if ours != theirs and target:
                        siblings.setdefault(module[: depth + 1], set()).add(target[: depth + 1])
                        break
        try:
            TopologicalSorter(siblings).prepare()
        except CycleError as error:
            yield "a circle of imports: " + " <- ".join("::".join(each) for each in error.args[1])

    def faults(self) -> Iterator[str]:
        yield from self.circles()
        has_unsafe = any(re.search(r"\bunsafe\s*(\{|fn|impl)", code) for code in self.code.values())
        if not has_unsafe and "#![forbid(unsafe_code)]" not in self.code[()]:
            yield "it has no unsafe code, and should forbid it"
        if self.name not in FRONT_ENDS:
            for module, code in self.code.items():
                # The advice for plink is a command line of that program's.
                for text in STRING.findall(code) if module[-1:] != ("plink",) else []:
                    if flag := re.search(r"(?:^\"|[ `])(--[a-z][a-z-]+)(?![a-z-]*[:)])", text):
                        yield f"{'::'.join(module)} names the flag {flag[1]}"


def main() -> int:
    crates = [Crate(folder) for folder in sorted((ROOT / "crates").iterdir())]
    faults = [f"{crate.name}: {fault}" for crate in crates for fault in crate.faults()]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
