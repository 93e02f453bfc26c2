"""Comments, docstrings and layout in a wheel change no verdict."""

import ast
import io
import os
import random
import tokenize

from tests.support.packages import NAMES, installed, package_of, queries_of

PACKAGES = int(os.environ.get("FUZZ_SEEDS", "200")) // 2
# Each looks like code that would matter.
DECOYS = [
    *("globals()[name] = 1", "global {name}", "setattr(sys.modules[__name__], '{name}', 1)", "self.{name} = 1"),
    *("table['{name}'] = []", "def {name}():", "__all__ += ['{name}']", "exec(code)", "helpers.SHARED.update(more)"),
    *("from __future__ import annotations", "def __getattr__(name):", "it's", 'a """ b', "module.{name} = 1"),
]


def decoy(dice):
    return dice.choice(DECOYS).format(name=dice.choice(NAMES))


def with_docstrings(text, dice):
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body.insert(0, ast.Expr(ast.Constant("\n".join(decoy(dice) for _ in range(3)))))
    return ast.unparse(tree) + "\n"


def with_other_layout(text, dice):
    pieces, depth, indent, is_at_start = [], 0, 0, True
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        indent += (token.type == tokenize.INDENT) - (token.type == tokenize.DEDENT)
        if token.type == tokenize.NEWLINE:
            pieces.append(f"  # {decoy(dice)}\n# {decoy(dice)}\n")
            is_at_start = True
        elif token.string.strip():
            gaps = [" ", " ", "  ", f"  # {decoy(dice)}\n" if depth else " \\\n" + "\t" * (indent + 1)]
            pieces += ["\t" * indent if is_at_start else dice.choice(gaps), token.string]
            depth += (token.string in ("(", "[", "{")) - (token.string in (")", "]", "}"))
            is_at_start = False
    return "".join(pieces)


def test_on_generated_packages():
    for seed in range(PACKAGES):
        dice, files, queries = random.Random(seed), package_of(seed), queries_of(seed)
        queries += [f"kit{seed}.helpers:{name}" for name in (*NAMES, "Registry () .entries", "Registry () .alpha")]
        documented = {path: with_docstrings(text, dice) for path, text in files.items()}
        reshaped = {path: with_other_layout(text, dice).encode() for path, text in documented.items()}
        assert all(ast.dump(ast.parse(reshaped[path])) == ast.dump(ast.parse(documented[path])) for path in files)
        assert installed(reshaped).verdicts(queries) == installed(files).verdicts(queries), seed
