"""setup.py, worked out without running it."""

import ast

from compatcheck.pins.model import PinKind
from compatcheck.pins.sheet import REQUIRED, Role, Sheet


def read_setup_py(sheet: Sheet, path: str, settled: set[PinKind]) -> None:
    document = sheet.read(path)
    sheet.is_manifest = True
    for node in ast.walk(ast.parse(document.text)):
        if isinstance(node, ast.keyword) and node.arg == "install_requires" and isinstance(node.value, ast.List):
            for item in node.value.elts:
                if isinstance(item, ast.Constant):
                    sheet.declare(str(item.value), document.site(item.lineno), REQUIRED)
        if isinstance(node, ast.keyword) and node.arg == "extras_require" and isinstance(node.value, ast.Dict):
            for key, value in zip(node.value.keys, node.value.values, strict=True):
                for item in ast.walk(value):
                    if isinstance(item, ast.Constant) and isinstance(key, ast.Constant):
                        sheet.declare(str(item.value), document.site(item.lineno), Role(PinKind.EXTRA, str(key.value)))
