"""A file's ignore comments, each with the lines that it covers."""

import ast
import io
import tokenize
from collections.abc import Iterator
from contextlib import suppress

from compatcheck.source.facts import IgnoreComment
from compatcheck.syntax.ignore_comments import ignored_rules, is_ignore_comment

_LAYOUT = {tokenize.NL, tokenize.INDENT, tokenize.DEDENT, tokenize.ENDMARKER}


def ignore_comments(text: str, tree: ast.Module) -> tuple[IgnoreComment, ...]:
    if "compatcheck" not in text:
        return ()
    clauses = [node for node in ast.walk(tree) if isinstance(node, (ast.ExceptHandler, ast.With))]
    return tuple(
        IgnoreComment(
            comment.start[0], comment.start[1] + 1, ignored_rules(comment.string), _clause_start(clauses, first), last
        )
        for comment, first, last in _comments(text)
        if is_ignore_comment(comment.string)
    )


def _comments(text: str) -> Iterator[tuple[tokenize.TokenInfo, int, int]]:
    """Each comment, with the first and last line of the logical line that it is on."""
    first = 0
    waiting = []
    with suppress(tokenize.TokenError, SyntaxError):  # strings in a newer syntax may stop this tokenizer
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type == tokenize.COMMENT and not first:
                yield token, token.start[0], token.start[0]
            elif token.type == tokenize.COMMENT:
                waiting.append(token)
            elif token.type == tokenize.NEWLINE:
                yield from ((comment, first, token.start[0]) for comment in waiting)
                first, waiting = 0, []
            elif not first and token.type not in _LAYOUT:
                first = token.start[0]
    yield from ((comment, first, comment.start[0]) for comment in waiting)


def _clause_start(clauses: list[ast.ExceptHandler | ast.With], line: int) -> int:
    """A comment in a clause's body reaches up to its head, unless an import between could have the same finding."""
    around = [clause for clause in clauses if clause.lineno <= line <= (clause.end_lineno or 0)]
    if not around:
        return line
    clause = max(around, key=lambda node: node.lineno)
    earlier = [statement for statement in clause.body if statement.lineno < line]
    if isinstance(clause, ast.With):
        return line if earlier else clause.lineno
    has_import = any(isinstance(node, ast.alias) for statement in earlier for node in ast.walk(statement))
    return line if has_import else clause.lineno
