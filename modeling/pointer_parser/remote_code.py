"""The code that a saved parser carries, so that it runs where mrkit is not installed.

transformers loads no subfolder as remote code, and never mends a cache that holds only some of a model's files.
So all the modules that a parser needs are written into one file, each after those that it imports.
"""

from __future__ import annotations

import ast
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

_OUR_PACKAGES = ("pointer_parser", "mr_forms")
_RULE = "# " + "=" * 118

_HEADER = '''"""A semantic parser's code, which mrkit generated from its own modules. It is under the MIT licence.

Its parts, in the order in which they follow:

{contents}
"""

from __future__ import annotations

{imports}
'''

# In a saved parser this takes the place of the present module, since the code is then already one file.
_AS_ONE_FILE = '''"""This file's own part: saving the parser again copies it, and a pickle refers to it by name."""

import importlib
import sys
from pathlib import Path

# transformers runs this file without putting it in its package, which is where `Dataset.map` seeks a class.
if __package__:
    setattr(importlib.import_module(__package__), "modeling_pointer", sys.modules[__name__])


def checkpoint_code() -> dict[str, str]:
    return {"modeling_pointer.py": Path(__file__).read_text(encoding="utf-8")}
'''


@cache
def checkpoint_code() -> dict[str, str]:
    """The text of each Python file in a checkpoint, by its name."""
    return {"modeling_pointer.py": bundle("pointer_parser.model.modeling", "pointer_parser.model.pipeline")}


@cache
def export_code() -> dict[str, str]:
    """Likewise for an export. Its script is apart, because Python compiles a script anew at every start."""
    script = _source("pointer_parser.onnx.pointer_runtime")
    return {"pointer_runtime.py": script, "onnx_engine.py": bundle("pointer_parser.onnx.engine")}


class _Module(NamedTuple):
    name: str
    summary: str
    # Its text, without its imports.
    body: str
    # The modules of ours that it imports, and its imports of other packages.
    needs: list[str]
    imports: list[ast.Import | ast.ImportFrom]
    defines: set[str]


def bundle(*roots: str) -> str:
    """These modules and all of ours that they import, as one."""
    modules: dict[str, _Module] = {}

    def add(name: str) -> None:
        if name not in modules:
            module = _read_module(name)
            for needed in module.needs:
                add(needed)
            modules[name] = module

    for root in roots:
        add(root)
    _refuse_clashes(modules.values())
    contents = "\n".join(f"{module.name}\n    {module.summary}" for module in modules.values())
    imports = _merged([node for module in modules.values() for node in module.imports])
    parts = [f"\n\n{_RULE}\n# {module.name}\n{_RULE}\n{module.body}\n" for module in modules.values()]
    return _HEADER.format(contents=contents, imports=imports) + "".join(parts)


def _source(name: str) -> str:
    """Found by its path, since importing its package may need torch."""
    if name == "pointer_parser.remote_code":
        return _AS_ONE_FILE
    package, *steps = name.split(".")
    spec = find_spec(package)
    assert spec and spec.origin
    return Path(spec.origin).parent.joinpath(*steps).with_suffix(".py").read_text(encoding="utf-8")


def _read_module(name: str) -> _Module:
    source = _source(name)
    tree, lines = ast.parse(source), source.split("\n")
    statements = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    needs, imports = [], []
    for node in statements:
        origin = getattr(node, "module", "")
        if origin.partition(".")[0] in _OUR_PACKAGES:
            needs.append(origin)
        elif origin != "__future__":
            imports.append(node)

    docstring = ast.get_docstring(tree) or ""
    comment = "\n".join(f"# {line}".rstrip() for line in docstring.split("\n"))
    code = "\n".join(lines[(statements or tree.body[:1])[-1].end_lineno :])
    return _Module(name, docstring.partition("\n")[0], f"{comment}\n{code.rstrip()}", needs, imports, set(_names(tree)))


def _names(tree: ast.Module) -> Iterator[str]:
    """Those that a module defines at its top level."""
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            parts = (part for target in targets for part in ast.walk(target))
            yield from (part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store))


def _refuse_clashes(modules: Iterable[_Module]) -> None:
    """In one file, a name can mean only one thing."""
    origins: defaultdict[str, set[str]] = defaultdict(set)
    for module in modules:
        for name in module.defines:
            origins[name].add(module.name)
        for node in module.imports:
            for alias in node.names:
                origins[alias.asname or alias.name].add(getattr(node, "module", "import"))
    if clashes := [f"{name} ({', '.join(sorted(own))})" for name, own in origins.items() if len(own) > 1]:
        raise AssertionError(f"Modules that are saved with a parser must not share a name: {'; '.join(clashes)}")


def _merged(imports: list[ast.Import | ast.ImportFrom]) -> str:
    """Each import once, with the standard library's first."""
    lines: set[tuple[str, str]] = set()
    taken: defaultdict[str, set[str]] = defaultdict(set)
    for node in imports:
        if isinstance(node, ast.Import):
            lines |= {(alias.name, f"import {ast.unparse(alias)}") for alias in node.names}
        else:
            taken[str(node.module)] |= set(map(ast.unparse, node.names))
    lines |= {(origin, f"from {origin} import {', '.join(sorted(names))}") for origin, names in taken.items()}
    standard = [line for origin, line in sorted(lines) if origin.partition(".")[0] in sys.stdlib_module_names]
    others = [line for _, line in sorted(lines) if line not in standard]
    return "\n".join([*standard, "", *others])


if __name__ == "__main__":
    for file_name, text in checkpoint_code().items():
        Path(sys.argv[1], file_name).write_text(text, encoding="utf-8")
