"""Writers of each structured format, for tests and benchmarks."""

import random
from datetime import date, timedelta


def movements(seed, count=12):
    """Give (date, cents, party), across the end of a year."""
    rng = random.Random(seed)
    return [
        (date(2024, 12, 27) + timedelta(n), rng.choice((1, -1)) * rng.randrange(1, 10**7), f"Müller {n} GmbH")
        for n in range(count)
    ]


def figure(cents, point="."):
    return f"{abs(cents) // 100}{point}{abs(cents) % 100:02}"


def mt940(rows, opening=0):
    def balance(day, cents):
        return f"{'CD'[cents < 0]}{day:%y%m%d}EUR{figure(cents, ',')}"

    lines = ["{1:F01BANKDEFFXXXX0000000000}{4:", ":20:STARTUMS", ":25:10020030/1234567", ":28C:1/1"]
    lines.append(f":60F:{balance(rows[0][0], opening)}")
    for day, cents, party in rows:
        value = day + timedelta(2)
        lines.append(f":61:{value:%y%m%d}{day:%m%d}{'CD'[cents < 0]}R{figure(cents, ',')}NTRFNONREF//B1")
        lines += [":86:166?00GUTSCHRIFT?20SVWZ+Rechnung", f"?32{party}"]
    return "\n".join([*lines, f":62F:{balance(rows[-1][0], opening + sum(row[1] for row in rows))}", "-}"])


def ofx(rows, close=lambda _: "", head="OFXHEADER:100\nDATA:OFXSGML\n", card=""):
    def field(tag, value):
        return f"<{tag}>{value}{close(tag)}"

    items = "".join(
        f"<STMTTRN>{field('TRNTYPE', 'OTHER')}{field('DTPOSTED', f'{day:%Y%m%d}230000[-5:EST]')}\n"
        f"{field('TRNAMT', '-' * (cents < 0) + figure(cents))}{field('FITID', 1)}"
        f"{field('NAME', party)}</STMTTRN>\n"
        for day, cents, party in rows
    )
    return (
        f"{head}\n<OFX><{card}STMTRS>{field('CURDEF', 'EUR')}\n<BANKACCTFROM>{field('ACCTID', '007')}"
        f"</BANKACCTFROM><BANKTRANLIST>\n{items}</BANKTRANLIST></{card}STMTRS></OFX>"
    )


def ofx_xml(rows):
    return ofx(rows, lambda tag: f"</{tag}>", '<?xml version="1.0"?>\n<?OFX OFXHEADER="200"?>', card="CC")


def camt(rows, status="<Cd>BOOK</Cd>", name="<Pty><Nm>{}</Nm></Pty>"):
    def money(cents):
        return f'<Amt Ccy="EUR">{figure(cents)}</Amt><CdtDbtInd>{"DBIT" if cents < 0 else "CRDT"}</CdtDbtInd>'

    balances = "".join(
        f"<Bal><Tp><CdOrPrtry><Cd>{code}</Cd></CdOrPrtry></Tp>{money(cents)}<Dt><Dt>2025-01-01</Dt></Dt></Bal>\n"
        for code, cents in (("OPBD", 0), ("CLBD", sum(row[1] for row in rows)))
    )
    entries = "".join(
        f"<Ntry>{money(cents)}<Sts>{status}</Sts>\n<BookgDt><DtTm>{day}T23:30:00-05:00</DtTm></BookgDt>\n"
        f"<NtryDtls><TxDtls>{money(1)}<RltdPties><Dbtr>{name.format(party if cents > 0 else 'Us')}</Dbtr>"
        f"<Cdtr>{name.format(party if cents < 0 else 'Us')}</Cdtr></RltdPties></TxDtls></NtryDtls></Ntry>\n"
        for day, cents, party in rows
    )
    return (
        '<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.08"><BkToCstmrStmt>\n<Stmt>'
        f"<Acct><Id><IBAN>DE02</IBAN></Id></Acct>\n{balances}{entries}</Stmt></BkToCstmrStmt></Document>"
    )


def camt_2(rows):
    return camt(rows, "BOOK", "<Nm>{}</Nm>").replace("001.08", "001.02")


def bai2(rows, currency="EUR"):
    lines = ["01,BANK,US,250101,0800,1,,,2/"]
    for day, cents, party in rows:
        lines += [f"02,US,BANK,1,{day:%y%m%d},,{currency},2/", "03,007,,,,,/"]
        lines += [f"16,{475 if cents < 0 else 165},{abs(cents)},S,0,{abs(cents)},0,B1,/", f"88,{party}"]
        lines += [f"49,{abs(cents)},4/", f"98,{abs(cents)},1,6/"]
    return "\n".join([*lines, f"99,{sum(abs(row[1]) for row in rows)},{len(rows)},{len(lines) + 1}/"])


def saft(rows, portugal=False):
    def line(side, account, cents, party):
        tag, money = (
            (f"{side}Line", figure(cents)) if portugal else ("Line", f"<Amount>{figure(cents)}</Amount>")
        )
        return f"<{tag}><AccountID>{account}</AccountID>{party}<{side}Amount>{money}</{side}Amount></{tag}>\n"

    customers = entries = ""
    for n, (day, cents, party) in enumerate(rows):
        name, code = "CompanyName" if portugal else "Name", f"<CustomerID>K{n}</CustomerID>"
        customers += f"<Customer>{code}<{name}>{party}</{name}></Customer>\n"
        first, second = ("Debit", "Credit") if cents > 0 else ("Credit", "Debit")
        lines = line(first, "007", cents, "" if portugal else code) + line(second, "3000", cents, "")
        entries += (
            f"<Transaction><TransactionID>{n}</TransactionID><TransactionDate>{day}</TransactionDate>\n"
        )
        entries += (f"{code}<Lines>{lines}</Lines>" if portugal else lines) + "</Transaction>\n"
    total = figure(sum(abs(row[1]) for row in rows))
    return (
        f"<AuditFile><Header><CurrencyCode>EUR</CurrencyCode></Header>\n<MasterFiles>{customers}</MasterFiles>"
        f"<GeneralLedgerEntries><NumberOfEntries>{len(rows)}</NumberOfEntries><TotalDebit>{total}</TotalDebit>"
        f"<TotalCredit>{total}</TotalCredit><Journal>\n{entries}</Journal></GeneralLedgerEntries></AuditFile>"
    )


def saft_portugal(rows):
    return saft(rows, portugal=True)
