"""Whatever a settings file holds, it is read or clearly refused."""

import json

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from compatcheck.settings.keys import KEYS
from compatcheck.settings.loading import load_settings
from compatcheck.support import codec
from compatcheck.support.errors import CompatcheckError
from compatcheck.suppress.selection import matcher, rule_filter

quick = settings(
    derandomize=True, database=None, deadline=None, max_examples=200, suppress_health_check=list(HealthCheck)
)
keys = st.sampled_from(sorted(KEYS))
pieces = [*"./*![]\\=:,@~#\n\x00 é-", "**", "kit", "3.11", "2026-01-31", "true", "https://", ".whl", "[z-a]"]
words = st.lists(st.sampled_from(pieces), max_size=5).map("".join) | st.text(max_size=5)
scalars = words.map(json.dumps) | st.sampled_from(
    ["true", "1", "nan", "2026-01-31", "12:00:00", "0001-01-01T00:00:00+09:00"]
)
values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.builds(lambda key, value: f"{{ {json.dumps(key)} = {value} }}", words, inner)
    ),
    max_leaves=4,
)


def assert_read_or_refused(folder, name, content):
    (folder / name).write_bytes(content)
    try:
        loaded = load_settings(folder, {})
        rule_filter(loaded)("kit", "a/b.py")
        matcher(loaded.exclude)("a/b.py")
    except CompatcheckError as refusal:
        assert name in str(refusal)
    else:
        assert loaded.root == str(folder)
        assert codec.digest(loaded)


@quick
@given(keys, values)
def test_any_toml_value(tmp_path, key, value):
    assert_read_or_refused(tmp_path, "compatcheck.toml", f"{key} = {value}\n".encode())


@quick
@given(keys, words)
def test_any_ini_value(tmp_path, key, value):
    assert_read_or_refused(tmp_path, "setup.cfg", f"[compatcheck]\n{key} = {value}\n".encode())


@quick
@given(st.sampled_from([b"", b"\xff\xfe", b"[tool.compatcheck]\n", b"x = " + b"[" * 5000]), st.binary(max_size=20))
def test_any_bytes(tmp_path, start, content):
    assert_read_or_refused(tmp_path, "compatcheck.toml", start + content)
