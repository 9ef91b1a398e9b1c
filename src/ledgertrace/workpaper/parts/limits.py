"""How much comfort the tests give, judged by the schemes that were planted in a copy of the books."""

from collections.abc import Iterator

from ledgertrace.schemes.results import Results, Sensitivity
from ledgertrace.workpaper.tables.exhibit import Exhibit, Field
from ledgertrace.workpaper.words import sentence

OUTCOMES = {
    "found": "Found",
    "missed": "Missed",
    "cannot-show": "Cannot show",
    "not-applicable": "Does not apply",
}


def weak_forms(results: Results) -> dict[str, list[Sensitivity]]:
    """Give, by scheme, the material forms that would have gone unseen."""
    weak: dict[str, list[Sensitivity]] = {}
    for size in results.sensitivity:
        if size.is_weak:
            weak.setdefault(size.scheme, []).append(size)
    return weak


def weak_tests(results: Results) -> list[str]:
    """Name the tests that found nothing, and would have missed a material form of their scheme."""
    found = {finding.scheme for finding in results.findings if finding.tier == "primary"}
    return [name for name in weak_forms(results) if name not in found]


def form_title(results: Results, size: Sensitivity) -> str:
    """Name the form that was planted."""
    scheme = next(scheme for scheme in results.schemes if scheme.name == size.scheme)
    return scheme.forms[size.form].title if size.form else scheme.title


def blind_spots(results: Results) -> Iterator[tuple[str, str]]:
    """Give the title of each scheme that has weak forms, and those forms in a phrase."""
    titles = {scheme.name: scheme.title for scheme in results.schemes}
    for name, sizes in weak_forms(results).items():
        forms = dict.fromkeys(form_title(results, size) for size in sizes)
        yield titles[name], "; ".join(form[0].lower() + form[1:] for form in forms)


def plantings(results: Results) -> Exhibit:
    """Give a row for each form that was planted, or could not be."""
    sizes, titles = results.sensitivity, {scheme.name: scheme.title for scheme in results.schemes}
    return Exhibit(
        "Limits",
        [
            Field("Test", [titles[size.scheme] for size in sizes]),
            Field("Form", [form_title(results, size) for size in sizes]),
            Field("Book", [size.book for size in sizes]),
            Field("Outcome", [size.outcome and OUTCOMES[size.outcome] for size in sizes]),
            Field("Material and unseen", ["Yes" if size.is_weak else "No" for size in sizes]),
            Field("Smallest found", [size.smallest_found for size in sizes], "money"),
            Field("Largest missed", [size.largest_missed for size in sizes], "money"),
            Field("What happened", [sentence(size.statement) for size in sizes]),
            Field("Record to request", [size.request and sentence(size.request) for size in sizes]),
        ],
    )
