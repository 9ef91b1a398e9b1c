"""Charts of accounts in three national styles. The simulator refers to an account by its role."""

from typing import NamedTuple

from ledgertrace.books.book import AccountClass

_TABLE = """
transit      other-asset 1090 Transfers in Transit; 1290 Funds in transit; 580000 Virements internes
customers    receivable  1200 Accounts Receivable; 1100 Debtors control account; 411000 Clients
allowance    accrual     1210 Allowance for Bad Debts; 1105 Bad debt provision; 491000 Provisions clients
retainage    receivable  1220 Retainage Receivable; 1108 Retentions receivable; 411700 Clients, retenues
stock        inventory   1300 Inventory; 1001 Stock; 370000 Stocks de marchandises
prepaid      accrual     1400 Prepaid Expenses; 1103 Prepayments; 486000 Charges constatées d'avance
earned       accrual     1410 Accrued Interest Income; 1104 Accrued income; 468700 Produits à recevoir
unbilled     accrual     1420 Unbilled Revenue; 1106 Accrued contract income; 418100 Factures à établir
affiliates   loan-asset  1450 Due from Related Parties; 1150 Owed by group companies; 267000 Créances groupe
notes        loan-asset  1460 Notes Receivable; 1160 Short-term loans made; 274000 Prêts
suspense     other-asset 1490 Other Current Assets; 1190 Sundry assets; 471000 Compte d'attente
equipment    other-asset 1500 Equipment; 0020 Plant and machinery; 215000 Matériel
wear         other-asset 1510 Accumulated Depreciation; 0021 Plant depreciation; 281500 Amortissements
suppliers    payable     2000 Accounts Payable; 2100 Creditors control account; 401000 Fournisseurs
accrued      accrual     2100 Accrued Expenses; 2109 Accruals; 468600 Charges à payer
bonus        accrual     2110 Accrued Bonuses; 2110 Bonus accrual; 428600 Primes à payer
reserve      accrual     2150 Contingency Reserve; 2150 General provision; 151000 Provisions pour risques
tax          tax         2200 Sales Tax Payable; 2200 VAT control account; 445710 TVA collectée
line         debt        2400 Line of Credit; 2310 Revolving credit facility; 164100 Emprunt renouvelable
loan         debt        2500 Loans Payable; 2300 Bank loans; 164000 Emprunts
capital      equity      3000 Common Stock; 3000 Share capital; 101000 Capital
goods        revenue     4000 Product Sales; 4000 Sales of goods; 707000 Ventes de marchandises
services     revenue     4100 Service Revenue; 4010 Sales of services; 706000 Prestations de services
returns      revenue     4900 Returns and Allowances; 4009 Sales credits; 709000 Rabais accordés
yield        revenue     4950 Interest Income; 4900 Interest received; 768000 Produits financiers
cost         expense     5000 Cost of Goods Sold; 5000 Cost of sales; 607000 Achats de marchandises
wages        payroll     6000 Salaries and Wages; 7000 Gross wages; 641000 Salaires
rent         expense     6100 Rent; 7100 Rent and rates; 613200 Loyers
leases       expense     6150 Equipment Leases; 7700 Equipment hire; 612000 Crédit-bail
advice       expense     6200 Professional Fees; 7600 Consultancy fees; 622600 Honoraires
marketing    expense     6300 Marketing; 6201 Advertising; 623000 Publicité
fees         expense     6400 Card Processing Fees; 7901 Card charges; 627000 Services bancaires
utilities    expense     6500 Utilities; 7200 Electricity; 606100 Énergie
insurance    expense     6600 Insurance; 8204 Insurance; 616000 Assurances
losses       expense     6700 Bad Debt Expense; 8100 Bad debts written off; 654000 Pertes sur créances
depreciation expense     6800 Depreciation Expense; 8000 Depreciation charge; 681100 Dotations aux amort.
interest     expense     7000 Interest Expense; 7903 Loan interest paid; 661000 Charges d'intérêts
"""

# The first code of the bank accounts in each style, and the word that their names start with.
_BANKS = ((1010, "Checking"), (1200, "Bank current account"), (512100, "Banque"))
STYLES = len(_BANKS)


class ChartAccount(NamedTuple):
    """A ledger account, or an account at a bank."""

    code: str
    name: str
    account_class: AccountClass


def chart(style: int) -> dict[str, ChartAccount]:
    """Give the account for each role, apart from the bank accounts."""
    accounts = {}
    for row in _TABLE.strip().splitlines():
        role, account_class, spellings = row.split(maxsplit=2)
        code, name = spellings.split("; ")[style].split(maxsplit=1)
        accounts[role] = ChartAccount(code, name, AccountClass(account_class))
    return accounts


def bank_account(style: int, position: int, number: str) -> ChartAccount:
    """Give the ledger account that follows the account with a given number at a bank."""
    first, word = _BANKS[style]
    return ChartAccount(str(first + 5 * position), f"{word} {number}", AccountClass.CASH)
