"""The auditing standards that findings cite. Users must check them against the edition in force."""

from typing import NamedTuple


class Standard(NamedTuple):
    """Where the PCAOB's and the international standards treat a subject."""

    subject: str
    pcaob: str
    isa: str


STANDARDS = {
    "documentation": Standard("Documentation and the items tested", "AS 1215.06, .10", "ISA 230"),
    "journal-entries": Standard("Journal entries and period-end adjustments", "AS 2401.58 to .62", "ISA 240"),
    "unusual-transactions": Standard("Significant unusual transactions", "AS 2401.66 to .67A", "ISA 240"),
    "related-parties": Standard("Related parties", "AS 2410.14 to .16, Appendix A", "ISA 550"),
    "confirmation": Standard("Confirming cash and receivables", "AS 2310", "ISA 505"),
    "completeness": Standard("Completeness and accuracy of client data", "AS 1105", "ISA 500"),
}
