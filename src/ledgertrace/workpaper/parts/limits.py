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
    for planting in results.sensitivity:
        if planting.is_weak:
            weak.setdefault(planting.scheme, []).append(planting)
    return weak


def weak_tests(results: Results) -> list[str]:
    """Name the tests that found nothing, and would have missed a material form of their scheme."""
    found = {finding.scheme for finding in results.findings if finding.tier == "primary"}
    return [name for name in weak_forms(results) if name not in found]


def form_title(results: Results, planting: Sensitivity) -> str:
    """Name the form that was planted."""
    scheme = next(scheme for scheme in results.schemes if scheme.name == planting.scheme)
    return scheme.forms[planting.form].title if planting.form else scheme.title


def blind_spots(results: Results) -> Iterator[tuple[str, str]]:
    """Give the title of each scheme that has weak forms, and those forms in a phrase."""
    titles = {scheme.name: scheme.title for scheme in results.schemes}
    for name, planted in weak_forms(results).items():
        forms = dict.fromkeys(form_title(results, planting) for planting in planted)
        yield titles[name], "; ".join(form[0].lower() + form[1:] for form in forms)


def plantings(results: Results) -> Exhibit:
    """Give a row for each form that was planted, or could not be."""
    planted, titles = results.sensitivity, {scheme.name: scheme.title for scheme in results.schemes}
    return Exhibit(
        "Limits",
        [
            Field("Test", [titles[planting.scheme] for planting in planted]),
            Field("Form", [form_title(results, planting) for planting in planted]),
            Field("Book", [planting.book for planting in planted]),
            Field("Outcome", [planting.outcome and OUTCOMES[planting.outcome] for planting in planted]),
            Field("Material and unseen", ["Yes" if planting.is_weak else "No" for planting in planted]),
            Field("Smallest found", [planting.smallest_found for planting in planted], "money"),
            Field("Largest missed", [planting.largest_missed for planting in planted], "money"),
            Field("What happened", [sentence(planting.statement) for planting in planted]),
            Field(
                "Record to request", [planting.request and sentence(planting.request) for planting in planted]
            ),
        ],
    )
