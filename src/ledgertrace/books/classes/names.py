"""What an account's name says about its class, in English and the main European languages."""

import re
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from ledgertrace.books.book import AccountClass as Class


class Rule(NamedTuple):
    """Words and the class that they mean. `if_credit` is the class where the account leans to credits."""

    words: str
    account_class: Class
    if_credit: Class | None = None
    is_decisive: bool = True  # a mere topic, such as "Rent" or "Vehicles", yields to the account's number
    is_contra: bool = False  # revenue that is debited, such as returns
    in_transit: bool = False  # money on its way, which is cash if it is the customers' on its way to the bank


def _any(words: str) -> str:
    """Match any of some comma-separated phrases. `*` ends or starts part of a word; `~` skips words."""
    phrases = (re.sub(r"\s+", " ", phrase.strip()) for phrase in words.split(","))
    return r"\b(?:" + "|".join(p.replace("*", r"\w*").replace(" ~ ", r"\b.*\b") for p in phrases) + r")\b"


_RELATED = (
    "(affiliat*|intercompany|inter company|interco|intragroup|related (part*|compan*|entit*)|director*"
    "|shareholder*|stockholder*|officer*|subsidiar*|parent|holding*|group (compan*|undertaking*|entit*)"
    "|intra group|ic|i c|s h|(sister|conn*|assoc*) (co|compan*|concern|part*)|associates|joint venture"
    "|associes?|verbundene*|gesellschafter*|konsern*|koncern*|groepsmaatschap*|verbonden|soci|socios)"
)
_LOAN = "(loans?|notes?|advances?|borrowings?)"
_TAX = (
    "(tax|taxes|taxation|vat|[cis]?gst|hst|pst|paye|payg|fbt|tds|tcs|futa|suta|ifta"
    "|tva|impots?|*steuer|*steuern|ust|mwst|btw|*belasting|loonheffing*|iva"
    "|impuestos?|hacienda|erario|imposte|impostos?|*moms|mva|merverdiavgift|*skatt|*skat|forskuddstrekk)"
)
_PAY = "(payroll|wages?|salar*|pensions?|superannuation|net pay|401k|benefits)"
_OWNER = f"({_RELATED}|group|owners?|partners?|employees?|staff)"
_CONTROL = "(( (accounts?|balances|control|ledger|domestic|foreign|trade))+)?"
_FIXED_ASSET = "equipment|machinery|furniture|fixture|fitting|building|vehicle|land|propert|improvement"
_OWED = "(payables?|liabilit*|owed|owing|due|withh*|control|clearing|creditors?)"

# Bookkeepers' short forms, which are spelled out before any rule is tried.
_SHORT_FORMS = {
    "accrued": "accd accrd accrls",
    "affiliate": "affil",
    "charges": "chg chgs chrgs",
    "clearing": "clrg clring",
    "commission": "comm comms",
    "control": "ctrl cntrl",
    "creditors": "crs credrs",
    "debtors": "drs",
    "depreciation": "depn depr",
    "expenses": "exps",
    "from": "fr",
    "liabilities": "liab liabs",
    "mortgage": "mtg mtge",
    "other": "oth",
    "prepaid": "ppd prepmts prepayts",
    "provision": "prov provn",
    "stock": "stk",
    "suspense": "susp",
    "undeposited": "undep",
    "unallocated": "unalloc",
}
_SPELLED_OUT = {
    f"<{short}>": f"<{word}>" for word, shorts in _SHORT_FORMS.items() for short in shorts.split()
}

# The first rule that matches decides, so phrases come before the words that they contain.
RULES = [
    Rule("unapplied cash payment income", Class.REVENUE),
    Rule("unapplied cash bill payment expense", Class.EXPENSE),
    Rule("(unapplied|unallocated|unidentified|unmatched) ~ "
         "(cash|payments?|receipts?|credits?|deposits?|funds), "
         "(customer|client|tenant) (overpayments?|credit balances?|retainers?), refunds? (payable|due), "
         "(trust|escrow|iolta|client money|(client|owner)s? (s )?funds) ~ "
         "(liabilit*|payables?|obligations?), "
         "(funds|deposits|money|monies) held, due to (clients?|customers?|tenants?|patients?), "
         "(tenant|customer) security deposits?, security deposits? ~ (held|payable|liabilit*), derdengelden",
         Class.OTHER_LIABILITY),
    Rule("^ato (integrated|client|clearing), receiver general, source deductions, ^bas (payable|clearing), "
         "(duty|withholding|w h|cpp|qst|paygw) (payable|liabilit*)", Class.TAX),
    Rule("^bank staff, (housing|rent|clergy) allowances?$, "
         "(futa|suta|fica|cpp|ei|nic) (tax )?expenses?, ^employers? fica", Class.PAYROLL),
    Rule("^accrued, ^accr, interets courus, ^provisions? for expenses$, "
         "^(unearned|deferred|unavailable) (revenue|income|fee*|commission*), "
         "^allowances? for contractual, (claims?|guarantee|liability|repurchase) reserves?$", Class.ACCRUAL),
    Rule("(fees?|commissions?) (income|earned)$, ^gains? on (sale|disposal), released from restrict*, "
         "breakage$, subsid(y|ies) received, ^forfeited, ^dividends? from, capital gains?$, ^reprises? sur, "
         "^revenus? des?", Class.REVENUE),
    Rule("^(p ?l|profit (and )?loss) (reserves?|a c|b f)$, ^revenue reserves?$, ret* earn*, r e$, "
         "(accum*|undist*|undrawn) (profits?|earn*), share cap, ^cap stock", Class.EQUITY),
    Rule("depreciation (reserve|provision|to date), ^(res|reserve|provision|agg*)( for)? depreciation, "
         "^(unidentified|unallocated|uncategori[sz]ed|mispostings|to be coded|ask (my )?accountant)$",
         Class.OTHER_ASSET),
    Rule("(share|stock|investment|bond|equity) portfolio$, ^(quoted|listed) (shares|investments)$, "
         "^(breeding|rolling|fhlb) stock$, ^capital work in pro*, ^(equity|debt) securities, "
         "^capitali[sz]ed, ^cash (surrender|registers), ^revenue equipment, ^accumulated (dep|amort)*",
         Class.OTHER_ASSET),
    Rule("(trust|escrow|iolta|client) (bank|checking|cash|money), "
         "(trust|escrow|iolta|client) (account|acct)$, "
         "^iolta, (cash|bank|deposits?|receipts?|undeposited) (sales )?clearing, "
         "(cheques?|checks?) (on|in) hand, "
         "(cash|receipts|payments) in transit, undeposited, outstanding (receipts|payments), "
         "not (yet )?(banked|deposited), unbanked, (incoming|outgoing) (payments? )?clearing, "
         "reserve (bank|checking|savings), cash reserves?$", Class.CASH),
    Rule("advances? from (customers?|clients?|tenants?), "
         "(tips|gratuities|commissions?|garnishments?|items) payable",
         Class.OTHER_LIABILITY),
    Rule("investments? in, investments ~ equit*, equity funds?$, construction in progress, "
         "certificates? of deposit, escrow deposits?, "
         "^(bank|internal|interbank|funds?) transfers?$, (rebates?|insurance|claims?) ~ recoverable, "
         "(vendor|supplier) ~ receivables?", Class.OTHER_ASSET),
    Rule("^amorti* of, reconciliation discrepanc*, ^(bad debts? )?write ?offs?$, bad debts? recover*, "
         "workers? (s )?comp*$, charitable", Class.EXPENSE),
    Rule("net assets ~ restrict*, restricted net assets, unrestricted net assets, ^net assets$, "
         "fund balance",
         Class.EQUITY),
    Rule("(retainage|retentions?) ~ (payables?|creditors?)", Class.PAYABLE),
    Rule("^(instal?lments?|rents?|fees|dues|assessments|levies) (due|in arrears)$", Class.RECEIVABLE),
    Rule("^retainage$, (retainage|retentions?) ~ (receivables?|debtors?|held by)", Class.RECEIVABLE),
    Rule("due from ~ (factor*|processors?|merchants?|insur*|vendors?|suppliers?), "
         "factor* (reserves?|holdbacks?), "
         "(client|case) (costs?|expenses?|disbursements?) ~ (advanced|receivable), advanced client costs?",
         Class.OTHER_ASSET),
    Rule("(stripe|paypal|square|shopify|pos|processor|gateway) (clearing|receivables?), "
         "(card|visa|amex|merchant) (receivables?|clearing|settlements?), ^clearing( account)?$, "
         "(transfers?|interbank) clearing", Class.OTHER_ASSET, in_transit=True),
    Rule("(gjeld|gaeld|skuld*|schuld*|dettes?|deudas?|debiti|dividas?|debts?|liabilit*|verbindlichkeit*) ~ "
         f"({_RELATED}|group*|grupo|gruppo|controllant*)", Class.DEBT),
    Rule("prepaid ~ (sales|revenue)$, equity ~ income$, interest receivable and", Class.REVENUE),
    Rule("(doubtful|provisions?|allowances?) ~ expenses?$, interest payable and", Class.EXPENSE),
    Rule("^interest (on|income|earned|received) ~ (checking|savings), "
         "(checking|savings|bank account) interest( income)?$", Class.EXPENSE, Class.REVENUE),
    Rule("(deposits?|allowances?|gst|tax|vat) ~ bank (account|acct|a c)$, ^zba, pooled cash, "
         "due from ~ banks$", Class.CASH),
    Rule("^accru*, ^prepaid, ^deferred, ^(allowance|provision|reserve)s? for ~ (returns?|sales), "
         "returns? (reserve|provision)s?, not (yet )?(billed|invoiced), uninvoiced, grni, "
         "(over|under) ?billings?, (bonus|rebate|returns?|obsolescence) reserves?$, "
         "in excess of (billings|costs?), recoverable on contracts, outstanding expenses", Class.ACCRUAL),
    Rule("cost of ~ (sales?|goods|revenues?|services?), cogs, cos, ^bad debts?( expenses?| writ* offs?)?$, "
         "pertes? sur, (payroll|cash advance|checking) ~ (fees?|charges?), "
         "(loans?|mortgages?|visa|cards?|overdraft|financing|borrowing) expenses?$, "
         "(bank|cards?|merchant|loan|financ*|overdraft|factoring) ~ "
         "(charges?|fees?|costs?|commissions?|processing), "
         "cash (over|short)*, (inventory|stock) (shrink*|write*|adjust*|variances?|loss*), "
         "(opening|closing) stock, provision for income tax*, *gebuhr*, *gebyr*, bankkost*, geldverkehr, "
         "(frais|services) bancaires?, (spese|gastos|comisiones|despesas) bancari*, variations? ~ stocks?, "
         "dotat*", Class.EXPENSE),
    Rule("accumulated ~ (dep*|amort*), accum* dep*, acc dep*, original cost, at cost, "
         "wertberichtigung* ~ (*anlage*|maschinen|gebaude), "
         "^other (receivables?|debtors), ^(other|sundry) (current )?assets?$, leasehold improvements, "
         "overige vorderingen, cumulatieve afschrijving*", Class.OTHER_ASSET),
    Rule("(transfers?|funds) in transit, virements? internes?, geldtransit, kruisposten, suspense, "
         "compte d attente", Class.OTHER_ASSET, in_transit=True),
    Rule("^afschrijving*, inkoopwaarde, koersverschil*", Class.EXPENSE),
    Rule("loans and advances, rekening courant (directie|groep*|aandeelhouder*)",
         Class.LOAN_ASSET, Class.DEBT),
    Rule("(sales|revenue) ~ (returns?|discounts?|allowances?|refunds?|rebates?|credits?), "
         "discounts? (given|allowed), (rabais|remises) ~ accordes, (returns|^discounts) ~ allowances, "
         "returns inwards?, credit (notes|memos)( issued)?$, customer (returns|refunds|credits), "
         "allowances given, ^returns( and)?( credits| refunds)?$, ^returned goods, "
         "retouren, erlosschmalerung*, gewahrte skonti, contractual (adjustments?|discounts?), "
         "^refunds?( given)?$, (client|patient|tenant) refunds?$, ^chargebacks?$",
         Class.REVENUE, is_contra=True),
    Rule("returns outwards?, purchases? ~ (returns?|discounts?|allowances?), discounts? (received|taken), "
         "erhaltene skonti, (car|travel|meal|mileage|phone) allowances?", Class.EXPENSE),
    Rule("accru*, prepa(ids?|y*), deferred, unearned, unbilled, allowances?, provisions?, doubtful, "
         "(warranty|inventory|loss|debt|contractual|legal|restructuring) reserves?, reserves? for, "
         "in advance, contract (assets?|liabilit*), gr ir, *ruckstellung*, *abgrenzung*, "
         "wertberichtigung*, constate* d avance, a etablir, non parvenues?, "
         "(charges?|primes|conges) a payer, a recevoir, overlopende, vooruit*, voorziening*, nog te, "
         "ratei, risconti, periodific*, acrescimos, diferimentos, upplupn*, forutbetal*, palopt*, palopn*, "
         "forskuddsbetal*, avsetning*, reservering*", Class.ACCRUAL),
    Rule("retained, equity, (funds|capital) introduced, profit (and )?loss (account|reserve), year earnings, "
         f"income summary, {_OWNER} (s )?dividends?$, "
         "(share|shareholders?|owners?|partners?|members?|paid in) (s )?"
         "(capital|premium|contrib*|invest*|funds), "
         "(common|preferred|capital|treasury) stock, ordinary shares, drawings, drawing$, draws?, "
         "distributions, dividends (paid|declared), *kapital, gewinnvortrag, privat(entnahme|einlage)*, "
         "capital social*, capitale, report a nouveau, eigen vermogen, aandelenkapitaal", Class.EQUITY),
    Rule(f"{_PAY} (bank|checking|chequing|account|acct)$, bank ~ payroll, (checking|savings)( account)?$, "
         "^checking, ^bank account, ^cash (in|at) bank, ^cash ~ (payroll|tax|account)", Class.CASH),
    Rule("payroll tax*( expenses?)?$, employers? ~ (n ?i|nics?|tax*|contrib*|national insurance), "
         f"arbeidsgiveravgift$, {_PAY} ~ (expenses?|costs?), "
         "(staff|personnel|employee) (costs?|pay|compensation)$, personnel expenses?, "
         "(director|officer)s? (s )?(salar*|remuneration|compensation|fees)", Class.PAYROLL),
    Rule("(property|real estate|road|vehicle|franchise) tax*( expenses?)?$, "
         "(irrecoverable|non deductible) (vat|gst), "
         "tax* ~ (expenses?|licen*|fees|software|charge$|preparation$)",
         Class.EXPENSE),
    Rule("erlose, *erlose, *ertrag, *ertrage, salgsinntekt*, ^ventes?, ^forsaljning, ^omzet, ^salg",
         Class.REVENUE),
    Rule("wareneingang, wareneinkauf, *aufwand, *aufwendungen, ^achats?, varekjop, varekob, ^inkop*",
         Class.EXPENSE),
    Rule("(sales|revenues?|income) ~ (exempt|non tax*|no tax|zero rated"
         "|(standard|reduced|ex|excl|net of) (vat|tax)), "
         "(card|visa|cash) sales$, ^sales (cash|card|credit card)s?$, tax ~ (income|revenue)$",
         Class.REVENUE),
    Rule(f"{_TAX}, (dept|department) of revenue, board of equalization, hmrc, irs, p a y e, fica", Class.TAX),
    Rule(f"{_PAY} ~ {_OWED}, (interest|dividends?) payable, customer (deposits?|advances?), gift cards?, "
         f"(liabilit*|obligations?|withholdings?) ~ {_PAY}, "
         "deposits? (from|received|held), remunerations? dues?, skyldig*, other (current )?liabilit*, "
         "^other (payables?|creditors), net wages$, unpaid expense claims, "
         "associes ~ dividendes, dividendes a payer",
         Class.OTHER_LIABILITY),
    Rule("interest receivable, deposits paid, (security|rent|rental|supplier|vendor|utility) deposits?, "
         "(supplier|vendor) advances?, advances? to (supplier|vendor)*", Class.OTHER_ASSET),
    Rule("interest bearing ~ (receivables?|to)", Class.LOAN_ASSET),
    Rule("interest bearing (borrowings?|loans?|debts?|liabilit*)", Class.DEBT),
    Rule("interest ~ (income|received|earned|revenue)", Class.REVENUE),
    Rule("interest, interets?, *zinsen, rente*, *ranta, intereses, interessi, juros",
         Class.EXPENSE, Class.REVENUE),
    Rule("(revenue|obligation) bonds?, capital leases?, (hp|hire purchase) creditors?", Class.DEBT),
    Rule("(loans?|mortgages?) (held for|receivables?$)", Class.LOAN_ASSET),
    Rule(f"(due|owed) (to|from) (from|to), {_RELATED} ~ current account", Class.LOAN_ASSET, Class.DEBT),
    Rule("(due|owed|receivables?) (from|by) (customers?|clients?|tenants?)", Class.RECEIVABLE),
    Rule("expenses? (payable|creditors), ^creditors for, ^accounts payable ~ expenses?$, "
         "(due|owed|payables?) to (suppliers?|vendors?)", Class.PAYABLE),
    Rule(f"due from, owed by, {_LOAN} ~ (receivables?|to|made), (employee|staff|salary) {_LOAN}, "
         f"{_OWNER} ~ (receivables?|debtors?), (receivables?|forderungen|vordering*) ~ {_RELATED}, "
         f"receivables? (from )?{_OWNER}$, ^bills receivable, notes rec, ^n r$, ausleihungen, prets, "
         "creances ~ (groupe|participations?)", Class.LOAN_ASSET),
    Rule(f"due to, owed to, {_LOAN} ~ (payables?|from|creditors?), {_RELATED} ~ (payables?|creditors?), "
         f"(payables?|verbindlichkeiten) ~ {_RELATED}, (bank|term|sba|business|vehicle|equipment) loans?, "
         "lines? of credit, credit (line|facility|cards?), revolv*, overdrafts?, mortgages?, borrowings?, "
         "(term|senior|subordinated|bank) debt, ^debts?( payable)?$, loc$, ^n p, mca, financing, lenders?, "
         "(invoice|asset) finance, finance leases?, (capital|loan|bank|factoring) facilit*, "
         "floor ?plan( (payables?|notes?|line|liabilit*))?$, "
         "heloc, (operating|warehouse|capital) line, "
         "indebtedness, od (account|a c)$, (seller|convertible|equipment|subordinated) notes?, venture debt, "
         "current (maturities|portion), (brex|ramp|corporate|company) cards?$, barclaycard, "
         "hire purchase, lease (liabilit*|obligations?|payable), "
         "debentures?, bonds payable, merchant (cash )?advances?, master ?card, visa, amex, "
         "american express, emprunts?, verbindlichkeiten ~ kreditinstitut*, kassekredit*, checkkredit, "
         "gjeld til kreditt*, mutui, kredietfaciliteit*, banklening*", Class.DEBT),
    Rule("(reimburs*|recharg*|rebill*|billable|billed|recover*|client|customer) ~ expenses?",
         Class.EXPENSE, Class.REVENUE, is_decisive=False),
    Rule("expenses?$", Class.EXPENSE, is_decisive=False),
    Rule("expenses?, exp, costs?, *kosten, *kostnad*, *omkostning*, gastos?, costi, spese, custos?, frais, "
         "discounts?, (stock|inventory) purchases", Class.EXPENSE, Class.REVENUE, is_decisive=False),
    Rule(f"rec(ei|ie)vables?, (accounts|accts?) rec, debtors?, a r, ar, (sales|guest|city) ledger, "
         f"^(trade )?(customer|client)s?{_CONTROL}$, *debitor*, debiteuren, forderung*, "
         "kundefordring*, kundfordr*, myyntisaamiset, ^clients? ~ (ventes?|divers|collectif), "
         "^clientes, ^clienti, crediti ~ clienti, cuentas (por|a) cobrar, creances", Class.RECEIVABLE),
    Rule(f"payables?, (accounts|accts?) pay, creditors?, a p, ap, (purchases?|bought) ledger, "
         "unpaid (vendor )?bills, "
         f"^(trade )?(supplier|vendor)s?{_CONTROL}$, *kreditor*, crediteuren, verbindlichkeiten, "
         "leverandorgjeld, leverantorsskuld*, ostovelat, fournisseurs?, proveedores, acreedores, "
         "fornitori, fornecedores, cuentas (por|a) pagar", Class.PAYABLE),
    Rule(f"{_RELATED} ~ (sales|revenues?|income), income, revenues?, turnover, sales$, tuition, "
         "(donations?|grants?|contributions?) received, tithes, offerings, investment (returns?|earnings)$, "
         "(fees|services) (earned|billed|rendered), ^goods sold, ^billings, takings, gross receipts, "
         "^sales (of|to|type|north|south|east|west|domestic|export*|products?|services?|goods), "
         "chiffre d affaires, produits (financiers|divers|exceptionnels), prestations? de services?, "
         "umsatz*, *opbrengst*, *inntekt*, *intakt*, omsaetning, ventas, ingresos, ricavi, vendite, "
         "vendas, receitas, rendimentos", Class.REVENUE),
    Rule(f"{_RELATED} ~ (fees?|charges?|recharges?|purchases|rent|insurance), "
         f"(^rent|fees?|charges?|recharges?|royalt*) ~ {_RELATED}",
         Class.EXPENSE, Class.REVENUE, is_decisive=False),
    Rule(f"{_RELATED}, loans?, cash advances?, promissory, term notes, ^advances$, *darlehen, *lening*, "
         "prestamos?, emprestimos?, finanziamenti, lan", Class.LOAN_ASSET, Class.DEBT),
    Rule("^(cash|stock) (\\w+ )?(rent|sales|purchases|fees|commissions?|photo*|footage), "
         "cash ~ (differences?|rounding|gains?|loss*), non cash, "
         "(cash|bank) (rent|sales|purchases|supplies|donations|grants|services)$",
         Class.EXPENSE, Class.REVENUE, is_decisive=False),
    Rule("cash, bank, checking, chequing, cheque account, savings, "
         "(current|deposit|operating|sweep|business|main|concentration|disbursement|collections?|treasury"
         "|giro|merchant|society) (account|acct|a c), operating$, undeposited, money market, lockbox, "
         "deposits in transit, imprest, tills?$, floats?$, change funds?, mma, transaction account, "
         "payments to deposit, banques?, caisse, kasse, sparkasse, kassa, *bank, girokonto, "
         "bank(konto|innskudd|rekening|giro)*, plusgiro, foretagskonto, kontanter, kas, bancos?, caja, "
         "banca, banche, cassa, caixa, depositos a ordem", Class.CASH),
    Rule(f"{_PAY}, bonus*, salaires?, overtime, stipends?, "
         "(holiday|vacation|sick|maternity|call|hourly|shift) pay$, "
         "remunerations?, *lohne, lohn, *gehalt*, lonn*, loner, lon, "
         "lonen, feriepenger, sueldos, stipendi, remuneracoes, charges sociales", Class.PAYROLL),
    Rule("inventory, inventories, stocks?, finished (goods|products), goods (for resale|on hand|in transit), "
         "work in pro*, wip, vorrate, *bestand, voorra*, "
         "*lager, varebeholdning, existencias, rimanenze, magazzino, inventarios", Class.INVENTORY),
    Rule("raw materials?, merchandise, trading goods, resale, on hand, materials in transit",
         Class.INVENTORY, is_decisive=False),
    Rule("held for (sale|investment|trading)", Class.OTHER_ASSET, is_decisive=False),
    Rule("withheld, withholdings?, (held|collected) for, to be remitted, unclaimed",
         Class.OTHER_LIABILITY, is_decisive=False),
    Rule("compensation$", Class.PAYROLL, is_decisive=False),
    Rule("deposits?$", Class.OTHER_ASSET, Class.OTHER_LIABILITY, is_decisive=False),
    Rule("clearing( account)?$", Class.OTHER_ASSET, is_decisive=False, in_transit=True),
    Rule("capital, reserves?, dividends?, surplus, deficit, distribution$, shares$, "
         "(restricted|designated|accumulated) funds?", Class.EQUITY, is_decisive=False),
    Rule("sales, rent*, leas*, fees?, charges?, services?, commissions?, consult*, insurance, advertis*, "
         "marketing, utilit*, repairs?, maintenance, supplies, purchases?, materials?, travel*, meals, "
         "fuel, freight, shipping, postage, telephone, legal, subscriptions?, dues, rebates?, royalt*, "
         "labou?r, upkeep, gifts, "
         "*contractors?, electricity, entertain*, training, cleaning, gains?, loss*, hire, miscellaneous, "
         "loyers?, honoraires, *miete*, huur, leie, hyra", Class.EXPENSE, Class.REVENUE, is_decisive=False),
    Rule("barclays, hsbc, lloyds, natwest, santander, chase, wells fargo, citi, pnc, paypal, stripe, "
         "(usd|eur|gbp) account, ^\\w+ (business )?current$", Class.CASH, is_decisive=False),
    Rule("impairments?$, write (offs?|downs?)$", Class.EXPENSE, is_decisive=False),
    Rule("depreciation, amorti*, abschreibung*", Class.EXPENSE, Class.OTHER_ASSET, is_decisive=False),
    Rule("equipment, machinery, furniture, fixtures, buildings?, land, vehicles?, trucks?, goodwill, "
         "freehold, improvements, investments?, assets?, immobilis*, materiel, maschinen, inventar, "
         "inventaris, machines", Class.OTHER_ASSET, is_decisive=False),
    Rule("liabilit*", Class.OTHER_LIABILITY, is_decisive=False),
]  # fmt: skip

_FLOWS = (Class.REVENUE, Class.EXPENSE, Class.PAYROLL)
# A name's words up to a noun of income or cost, where a preposition follows it. Short words before
# the noun may be prepositions themselves, and "to be" makes a balance of it.
_FLOW_HEAD = (
    r"(?i)^((?:(?:[a-z]{5,}|bank|card|cash|loan|net)[ -]){0,2}"
    r"(?:income|revenues?|sales?|purchases?|expenses?|fees|commissions?|charges|gains?|"
    r"loss(?:es)?|impairment|write.(?:off|down)s?)) (?:on|from|of|for|with|to) (?:[^b]|b[^e]|be[a-z])"
)
_CONTROL_HEAD = r"(?i)^(a/?[rp]|accounts (?:receivable|payable)|trade (?:debtors|creditors))(?-u:\b)"


def match_names(names: pl.Series) -> list[Rule | None]:
    """Find the first rule that each name meets, whatever its case, accents, digits and punctuation.

    Where a whole name decides nothing, its part before a dash may, as in `Floor Plan - Ally`. A head noun
    outranks the words after it, as in `Income from Receivables` and `A/R Joint Interest`.
    """
    starts = names.str.split(" - ").list.first()
    flows = names.str.replace(r"(?i).* (payable|receivable)$", "").str.extract(_FLOW_HEAD)
    heads = flows.fill_null(names.str.extract(_CONTROL_HEAD)).fill_null(names)
    found = _first_rules(frozenset([*names, *starts, *heads]))
    return [
        _best_rule(found[name], found[start], found[head])
        for name, start, head in zip(names, starts, heads, strict=True)
    ]


def _best_rule(whole: Rule | None, start: Rule | None, head: Rule | None) -> Rule | None:
    if whole and head and whole.account_class is not Class.ACCRUAL:
        is_flow, is_of_flow = head.account_class in _FLOWS, whole.account_class in _FLOWS
        is_control = head.account_class in (Class.RECEIVABLE, Class.PAYABLE)
        is_interest = is_of_flow and whole.is_decisive and whole.if_credit
        if (is_flow and not is_of_flow) or (is_control and is_interest):
            return head
    return start if start and start.is_decisive and not (whole and whole.is_decisive) else whole


# Compiling the rules takes longer than matching, and a scan asks about one chart often.
@lru_cache(maxsize=16)
def _first_rules(distinct: frozenset[str]) -> dict[str, Rule | None]:
    names = pl.Series(list(distinct), dtype=pl.String)
    words = (
        pl.col("name")
        .str.replace_all("([a-z]{4})([A-Z])", "$1 $2")
        .str.to_lowercase()
        .str.replace(rf"({_FIXED_ASSET})[a-z]* ?[-,:] ?cost$", "$1 at cost")
        .str.normalize("NFKD")
        .str.replace_all(r"\p{M}", "")
        .str.replace_many({"ø": "o", "æ": "ae", "ß": "ss", "loehne": "lohne", "erloese": "erlose"})
        .str.replace_all(r"\bincl\w*\W+(vat|gst|tax)|\b\d+\b|[\W_]", " ")
        .str.replace_all(r"[^ ]+", "<$0>")
        .str.replace_many(_SPELLED_OUT)
        .str.replace_all("[<> ]+", " ")
        .str.strip_chars()
    )
    # Rules are written for ASCII words; Unicode classes would take a hundred times as long to compile.
    first = pl.coalesce(
        pl.when(pl.col("words").str.contains("(?-u)" + _any(rule.words).replace(".*", "(?u:.*)"))).then(index)
        for index, rule in enumerate(RULES)
    )
    found = names.to_frame("name").select(words=words).select(first).to_series()
    return {name: None if index is None else RULES[index] for name, index in zip(names, found, strict=True)}
