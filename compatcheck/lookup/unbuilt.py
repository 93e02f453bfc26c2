"""Makes an answer unknown where building an sdist could change it."""

from collections.abc import Mapping

from compatcheck.model.queries import Answer, FailureKind, Query, unknown
from compatcheck.model.wheel import Release
from compatcheck.wheels.catalog import Catalog


def without_build_products(
    answers: Mapping[str, Answer], owners: Mapping[str, str], releases: Mapping[str, Release], catalog: Catalog
) -> dict[str, Answer]:
    """`owners` maps the text of each query to the distribution that it belongs to."""
    result = dict(answers)
    if not any(release.is_sdist for release in releases.values()):
        return result
    for text, answer in answers.items():
        failure = answer.failure
        release = releases.get(failure.distribution if failure else owners[text])
        if release is None or not release.is_sdist:
            continue
        sdist, subject = catalog.sdist(release), f"{release.name} {release.version}"
        built = sdist.built_module(failure.missing if failure else Query.parse(text).api.partition("(")[0])
        if not built and failure and failure.kind is not FailureKind.CALL and sdist.build_could_add(failure.missing):
            built = failure.missing
        if sdist.problem:
            result[text] = unknown(f"{subject} has no wheel, and its sdist {sdist.problem}")
        elif built:
            result[text] = unknown(f"{subject} was read from its sdist, and a build may add `{built}`")
    return result
