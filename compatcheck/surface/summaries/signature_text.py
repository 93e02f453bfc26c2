"""A signature as one short line, such as `Client.send(self, data, /, retries=, *rest, mode=, **)`."""

import functools

from compatcheck.surface.calls.arguments import Signature

_UNNAMED = "..."


def signature_text(signature: Signature) -> str:
    def spelt(names: list[str]) -> list[str]:
        return [name if name in signature.required else f"{name}=" for name in names]

    only_positional = [name for name in signature.positional if name not in signature.keywords]
    only_keywords = [name for name in signature.keywords if name not in signature.positional]
    words = [*spelt(only_positional), *["/"] * bool(only_positional)]
    words += spelt(signature.positional[len(only_positional) :])
    words += [f"*{signature.rest or _UNNAMED}"] if signature.has_more_positional else ["*"] * bool(only_keywords)
    words += [*spelt(only_keywords), *["**"] * signature.has_more_keywords]
    return f"{signature.name}({', '.join(words)})"


@functools.cache
def parse_signature(text: str) -> Signature:
    name, _, inside = text.removesuffix(")").rpartition("(")
    words = inside.split(", ") if inside else []
    star = next((position for position, word in enumerate(words) if word.startswith("*")), len(words))
    rest = "".join(words[star : star + 1]).strip("*")

    def names(some: list[str]) -> list[str]:
        return [word.removesuffix("=") for word in some if not word.startswith(("*", "/"))]

    return Signature(
        name,
        positional=names(words[:star]),
        keywords=names(words[words.index("/") if "/" in words else 0 :]),
        required=names([word for word in words if not word.endswith("=")]),
        has_more_positional=bool(rest),
        has_more_keywords="**" in words,
        rest="" if rest == _UNNAMED else rest,
    )
