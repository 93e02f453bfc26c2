"""Comments, docstrings, quotes, blank space and brackets change no verdict on a member or a call."""

import ast
import io
import random
import tokenize

import pytest

from tests.support.surfaces import kit

MEMBER, CALL = "kit:A () .size", "kit:A (0,size)"
MADE = "class B: ...\ndef A() -> B: ...\n"


def constructor(*lines):
    return "class A:\n    def __init__(self, k=0, **given):\n" + "".join(f"        {line}\n" for line in lines)


CASES = [
    (constructor("state = self.__dict__", "state.update(given)"), MEMBER, "unknown"),
    (constructor("vars(self)[k] = 1"), MEMBER, "unknown"),
    (constructor("self.__dict__ |= given"), MEMBER, "unknown"),
    (constructor("fill(self.__dict__)"), MEMBER, "unknown"),
    (constructor("object.__setattr__(self, k, 1)"), MEMBER, "unknown"),
    (constructor("super().__setattr__('size', 1)"), MEMBER, "unknown"),
    (constructor("put = setattr", "put(self, k, 1)"), MEMBER, "unknown"),
    (constructor("self.__class__ = k"), MEMBER, "unknown"),
    (constructor("self.size = 1"), MEMBER, "present"),
    (constructor("for self.size in k: pass"), MEMBER, "present"),
    (constructor("setattr(self, 'other', 1)"), MEMBER, "absent"),
    (constructor("self.__dict__['other'] = self.size"), MEMBER, "absent"),
    (constructor("print(self.__dict__.items(), 'setattr(self, k, 1); self.size = 1')"), MEMBER, "absent"),
    ("class B:\n    def __init_subclass__(cls):\n        fill(cls)\nclass A(B): ...\n", MEMBER, "unknown"),
    ("class B:\n    def __init_subclass__(cls):\n        pass\nclass A(B): ...\n", MEMBER, "absent"),
    ("class B:\n    def __init_subclass__(cls):\n        pass\nclass A(B): ...\n", CALL, "absent"),
    ("def f(k=0): ...\n" + constructor("f(**given)"), CALL, "absent"),
    (MADE, MEMBER, "absent"),
    (MADE + "class C(dict, B):\n    size = 1\n", MEMBER, "unknown"),
    (MADE + "def local():\n    class C(B):\n        size = 1\n", MEMBER, "unknown"),
    (MADE + "from kit import B as base\nclass C(base):\n    size = 1\n", MEMBER, "unknown"),
]
NOISE = [
    *("the user's: options", "setattr(self, k, 1)", "self.size = 1", "size", "fill(cls)", "cls.__init__ = dataclass("),
    *("class Ghost(B):", "self.__dict__.update(k)", "] ) [ ("),
]


def disguised(source, chance):
    """The same program with a docstring in each function, and other comments, quotes, spaces and brackets."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            node.body.insert(0, ast.Expr(ast.Constant(chance.choice(NOISE))))
    text, depth, is_fresh = "", 0, True
    for token in tokenize.generate_tokens(io.StringIO(ast.unparse(tree) + "\n").readline):
        word, comment = token.string, f"  # {chance.choice(NOISE)}\n"
        if token.type in (tokenize.NEWLINE, tokenize.NL):
            text, is_fresh = text + comment, True
        elif word.strip():
            depth += (word in "([") - (word in ")]")
            if token.type == tokenize.STRING:
                word = chance.choice(['"{}"', '"""{}"""', '("{}")']).format(ast.literal_eval(word))
            gap = chance.choice([" ", "  ", comment if depth else " "])
            text, is_fresh = text + " " * token.start[1] * is_fresh + word + gap, False
    assert ast.dump(ast.parse(text)) == ast.dump(tree)
    return text


@pytest.mark.parametrize(("source", "query", "verdict"), CASES)
def test_layout_changes_no_verdict(source, query, verdict):
    for text in [source, *(disguised(source, random.Random(seed)) for seed in range(15))]:
        assert kit(text).ask(query).verdict == verdict, text


def test_a_decorators_message_does_not_make_a_property():
    source = (
        "import elsewhere\nclass B: ...\nclass A:\n    @elsewhere.old('use the property')\n    def f(self, a) -> B: ..."
    )
    assert kit(source).ask("kit:A () .f () .size").verdict == "absent"
