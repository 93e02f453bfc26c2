"""Which distribution an import name belongs to, for when there is no wheel to read that from."""

import re
from collections.abc import Collection, Iterable, Mapping

from packaging.utils import canonicalize_name

# These two tables are only matched against what a project declares, or quoted in advice. They never cause a fetch.
WELL_KNOWN = {
    "attr": ("attrs",),
    "bs4": ("beautifulsoup4",),
    "Crypto": ("pycryptodome",),
    "cv2": ("opencv-python", "opencv-python-headless", "opencv-contrib-python", "opencv-contrib-python-headless"),
    "dateutil": ("python-dateutil",),
    "docx": ("python-docx",),
    "dotenv": ("python-dotenv",),
    "fitz": ("pymupdf",),
    "git": ("gitpython",),
    "google.protobuf": ("protobuf",),
    "grpc": ("grpcio",),
    "hydra": ("hydra-core",),
    "jwt": ("pyjwt",),
    "ldap": ("python-ldap",),
    "megatron": ("megatron-core",),
    "MySQLdb": ("mysqlclient",),
    "OpenSSL": ("pyopenssl",),
    "paddle": ("paddlepaddle", "paddlepaddle-gpu"),
    "PIL": ("pillow",),
    "pkg_resources": ("setuptools",),
    "pynvml": ("nvidia-ml-py", "pynvml"),
    "serial": ("pyserial",),
    "skimage": ("scikit-image",),
    "sklearn": ("scikit-learn",),
    "yaml": ("pyyaml",),
    "zmq": ("pyzmq",),
}
SAME_NAME = frozenset(
    """
    accelerate aiohttp boto3 celery click cryptography datasets deepspeed diffusers django fastapi flash-attn flask flax
    httpx huggingface-hub ipython jax jinja2 keras lxml matplotlib networkx numba numpy onnx openai packaging pandas
    peft polars psutil pyarrow pydantic pyspark pytest ray redis requests rich safetensors scipy setuptools sglang six
    sqlalchemy tensorflow tokenizers torch torchaudio torchvision tqdm transformers triton typing-extensions urllib3
    vllm wandb xformers xgboost
    """.split()  # noqa: SIM905
)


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


def resembling(dotted: str, among: Iterable[str], settings: Mapping[str, str], loosely: Collection[str]) -> list[str]:
    """The distributions that are named as if they held this import, the likeliest first. That is no proof.

    For those in `loosely`, the first word is enough, as in `Megatron-LM`. Equals keep the order of `among`.
    """
    top_level, names = re.sub(r"[\W_]", "", dotted.partition(".")[0].lower()), list(among)
    named = named_distribution(dotted, names, settings)
    # As in `TransformerEngine`, `pyserial` and `python-ldap`.
    whole = [name for name in names if re.sub(r"^(?:python|py)?-?|-python$|-py$|-", "", name) == top_level]
    whole += (name for name in names if name.replace("-", "") == top_level)
    partly = [name for name in names if name in loosely and name.partition("-")[0] == top_level not in SAME_NAME]
    return list(dict.fromkeys([*(named[1:] if named else ()), *whole, *partly]))


def settings_line(library: str, settings: Mapping[str, str]) -> str:
    """The line that gets an undeclared library checked, once its user has filled in the capitals.

    The name is never guessed: anyone may publish a distribution under another one's import name.
    """
    known = settings.get(library) or WELL_KNOWN.get(library, ("",))[0]
    name = canonicalize_name(known or library)
    return f'with = ["{name if known or name in SAME_NAME else "DISTRIBUTION"}==VERSION"]'
