"""Tie the ledger to the bank statements, item by item, and report what does not agree."""

from ledgertrace.matching.reconciliation.payers import payers
from ledgertrace.matching.reconciliation.report import Reconciliation, reconciliations
from ledgertrace.matching.reconciliation.roll_forward import roll_forward
from ledgertrace.matching.reconciliation.ties import links, receipt_links

__all__ = ["Reconciliation", "links", "payers", "receipt_links", "reconciliations", "roll_forward"]
