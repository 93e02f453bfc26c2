"""Where a requirement that a script computed is written. Values don't carry their line, so it is searched for."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from packaging.utils import canonicalize_name

from compatcheck.pins.documents import Document, Position
from compatcheck.pins.formats.pip_syntax import without_comment
from compatcheck.syntax.parsing import parse

_NAME = re.compile(r"([A-Za-z0-9][\w.-]*)\s*(?:$|[\[<>=!~;@({%])")
_WORD = re.compile(r"[\w.-]+")


class _Listing(NamedTuple):
    """A file, or a list in a script."""

    path: str
    offset: tuple[int, int]
    words: frozenset[str]  # of its path or its first line, one of which may be the extra's name


class _Mention(NamedTuple):
    text: str
    line: int
    listing: _Listing


class Origins:
    def __init__(self, documents: Sequence[Document]) -> None:
        self._documents = {document.path: document for document in documents}
        self._by_name: dict[str, list[_Mention]] = defaultdict(list)
        self._sizes: Counter[_Listing] = Counter()
        for document in documents:
            for mention in _in_script(document) if document.path.endswith(".py") else _in_lines(document):
                if name := name_of(mention.text):
                    self._by_name[name].append(mention)
                    self._sizes[mention.listing] += 1

    def site(self, path: str | None, line: int) -> Position | None:
        document = self._documents.get(path or "")
        return document.site(line) if document and 0 < line <= len(document.lines) else None

    def sites(self, texts: Sequence[str], label: str) -> list[Position | None]:
        """Of equally close spellings, the one whose neighbours are also among `texts` is taken."""
        candidates = [self._by_name.get(name_of(text), []) for text in texts]
        shared = Counter(mention.listing for mention in {mention for found in candidates for mention in found})

        def rank(text: str, mention: _Mention) -> tuple[object, ...]:
            listing = mention.listing
            return (
                _closeness(text, mention.text),
                shared[listing] / self._sizes[listing],
                label in listing.words,
                shared[listing],
            )

        best = (
            max(found, key=lambda mention: rank(text, mention), default=None)
            for text, found in zip(texts, candidates, strict=True)
        )
        return [mention and self.site(mention.listing.path, mention.line) for mention in best]


def name_of(text: str) -> str:
    name = _NAME.match(text)
    return canonicalize_name(name[1]) if name else ""


def _closeness(computed: str, written: str) -> int:
    ours, theirs = (set(re.findall(r"[\w.*+-]+|[<>=!~]+", text.lower())) for text in (computed, written))
    if ours == theirs:
        return 100
    # Scripts drop clauses more often than they invent them, and a bare name is mostly a key into a table.
    return 2 * len(ours & theirs) + (len(theirs) > 1 and len(ours) > 1)


def _in_lines(document: Document) -> Iterator[_Mention]:
    listing = _Listing(document.path, (0, 0), frozenset(re.split(r"[/.]", document.path)))
    for number, line in enumerate(document.lines, 1):
        if document.path.endswith((".ini", ".cfg")) and (setting := re.match(r"\w+ *=(?!=)(.*)", line)):
            yield from (_Mention(word, number, listing) for word in setting[1].split())
        yield _Mention(without_comment(line).lstrip("\"'- ").rstrip("\"',\\ "), number, listing)


def _in_script(document: Document) -> Iterator[_Mention]:
    for parent in ast.walk(parse(document.text) or ast.Pass()):
        strings = [node for node in ast.iter_child_nodes(parent) if isinstance(node, ast.Constant)]
        if not strings or isinstance(parent, ast.Expr):
            continue
        first = getattr(parent, "lineno", strings[0].lineno)
        words = frozenset(_WORD.findall(document.lines[first - 1]))
        listing = _Listing(document.path, (first, getattr(parent, "col_offset", 0)), words)
        for node in strings:
            for number, line in enumerate(node.value.split("\n") if isinstance(node.value, str) else (), node.lineno):
                yield _Mention(without_comment(line), min(number, node.end_lineno or number), listing)
