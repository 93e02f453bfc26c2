"""Import names that differ from their distribution's, for when no wheel can say so itself."""

from collections.abc import Collection, Mapping

from packaging.utils import canonicalize_name

# Only ever matched against what a project declares: nothing is fetched on the strength of this table.
WELL_KNOWN = {
    "attr": ("attrs",),
    "bs4": ("beautifulsoup4",),
    "Crypto": ("pycryptodome",),
    "cv2": ("opencv-python", "opencv-python-headless", "opencv-contrib-python", "opencv-contrib-python-headless"),
    "dateutil": ("python-dateutil",),
    "dotenv": ("python-dotenv",),
    "git": ("gitpython",),
    "google.protobuf": ("protobuf",),
    "grpc": ("grpcio",),
    "jwt": ("pyjwt",),
    "OpenSSL": ("pyopenssl",),
    "paddle": ("paddlepaddle", "paddlepaddle-gpu"),
    "PIL": ("pillow",),
    "pkg_resources": ("setuptools",),
    "skimage": ("scikit-image",),
    "sklearn": ("scikit-learn",),
    "yaml": ("pyyaml",),
    "zmq": ("pyzmq",),
}


def prefixes(dotted: str) -> list[str]:
    """`a.b.c`, `a.b` and `a`."""
    parts = dotted.split(".")
    return [".".join(parts[:length]) for length in range(len(parts), 0, -1)]


def named_distribution(dotted: str, among: Collection[str], settings: Mapping[str, str]) -> tuple[str, str] | None:
    """The import name at the start of `dotted`, and the distribution in `among` that it names."""
    for prefix in prefixes(dotted):
        configured = [canonicalize_name(settings[prefix])] if prefix in settings else []
        for name in (*configured, canonicalize_name(prefix), *WELL_KNOWN.get(prefix, ())):
            if name in among:
                return prefix, name
    return None


def settings_line(library: str, settings: Mapping[str, str]) -> str:
    """The line that gets an undeclared library checked, once its user has filled in the version."""
    name = settings.get(library) or WELL_KNOWN.get(library, (library,))[0]
    return f'with = ["{canonicalize_name(name)}==VERSION"]'
