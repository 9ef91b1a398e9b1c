"""A small PDF writer, and statements in the layouts that banks use."""

import math
import random
from datetime import date, timedelta

SIZE = 8
NAMES = ["ALDER FOODS", "BIRCH RENTALS", "TOTAL ENERGIES", "NEW BALANCE STORE", "CEDAR TOOLS", "ELM POWER"]


def pdf(pages, turned=False, watermark=""):
    """Write pages of lines. A line is a list of (x, text), where a negative x is the text's right edge.

    A page that is None holds only a picture.
    """
    streams = []
    for lines in pages:
        parts = ["0 1 -1 0 842 0 cm"] * turned
        for number, line in enumerate(lines or []):
            for x, text in line:
                left = x if x >= 0 else -x - 0.6 * SIZE * len(text)
                parts.append(
                    f"BT /F {SIZE} Tf {left:.1f} {820 - 11 * number} Td <{text.encode('cp1252').hex()}> Tj ET"
                )
        if watermark:
            cos = math.sqrt(0.5)
            parts.append(f"BT /F 12 Tf {cos} {cos} {-cos} {cos} 40 500 Tm ({watermark * 9}) Tj ET")
        if lines is None:
            parts.append("q 500 0 0 700 40 40 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI Q")
        streams.append("\n".join(parts))
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding>>",
    ]
    for n, stream in enumerate(streams):
        box = "/Rotate 90/MediaBox[0 0 842 595]" if turned else "/MediaBox[0 0 595 842]"
        objects.append(
            f"<</Type/Page/Parent 2 0 R{box}/Resources<</Font<</F 3 0 R>>>>/Contents {5 + 2 * n} 0 R>>"
        )
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    text, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, body in enumerate(objects, start=1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    body = f"{text}xref\n0 {size}\n{table}"
    return f"{body}trailer<</Size {size}/Root 1 0 R>>\nstartxref\n{len(text)}\n%%EOF".encode()


def rows_of(seed, start=date(2024, 12, 16), count=24):
    """Give (date, cents, name) over a month, with more payments than deposits and several on some days."""
    rng = random.Random(seed)
    days = sorted(start + timedelta(rng.randrange(28)) for _ in range(count))
    return [
        (day, rng.randrange(100, 900_000) if n % 3 == 1 else -rng.randrange(100, 400_000), rng.choice(NAMES))
        for n, day in enumerate(days)
    ]


def money(cents, minus="-{}", plus="{}", comma=False):
    text = f"{abs(cents) / 100:,.2f}"
    return (minus if cents < 0 else plus).format(text.translate(str.maketrans(",.", ".,")) if comma else text)


def running(rows, opening):
    return [(*row, opening := opening + row[1]) for row in rows]


def paged(top, header, body, bottom=(), size=14, between=lambda _: ([], [])):
    """Share groups of lines among numbered pages. `between` gives the lines at each side of a page break."""
    starts, pages = range(0, len(body), size), []
    for number, start in enumerate(starts, start=1):
        lines = [[(40, "Harbour Bank"), (-560, f"Page {number} of {len(starts)}")], []]
        lines += [*top, [], *header] if number == 1 else [*header, *between(start)[1]]
        lines += [line for group in body[start : start + size] for line in group]
        lines += list(bottom) if number == len(starts) else between(start + size)[0]
        pages.append([*lines, [], [], [(40, "Harbour Bank is a member of the deposit guarantee scheme")]])
    return pages


def summary(rows, opening, account="4471-0098"):
    ins, outs = (sum(row[1] for row in rows if sign * row[1] > 0) for sign in (1, -1))
    return [
        [(40, f"Account number: {account}")],
        [(40, f"Statement period {rows[0][0]:%B %d, %Y} to {rows[-1][0]:%B %d, %Y}")],
        [(40, "Beginning balance"), (-300, money(opening)), (340, "Average balance"), (-560, "1,200.00")],
        [(40, "Total deposits"), (-300, money(ins))],
        [(40, "Total withdrawals"), (-300, money(-outs))],
        [(40, "Ending balance"), (-300, money(opening + ins + outs))],
    ]


def two_columns(rows, opening, **options):
    """Yearless dates, descriptions on two lines, and balances carried from page to page."""
    rows = running(rows, opening)
    header = [
        [(40, "Date"), (100, "Description"), (-400, "Withdrawals"), (-480, "Deposits"), (-560, "Balance")]
    ]
    body = [
        [
            [
                (40, f"{day:%d %b}"),
                (100, name),
                (-400 if cents < 0 else -480, money(abs(cents))),
                (-560, money(left)),
            ],
            [(100, "USD 12.50 at 1.0834 on 03/01")],
        ]
        for day, cents, name, left in rows
    ]

    def between(place):
        return [
            [[(100, f"Balance {way} forward"), (-560, money(rows[place - 1][3]))]]
            for way in ("carried", "brought")
        ]

    return paged(summary(rows, opening, **options), header, body, between=between)


def date_once(rows, opening):
    """A day's date and balance are printed once, and an amount stands on the last line of its description."""
    rows = running(rows, opening)
    header = [
        [
            (40, "Date"),
            (100, "Payment type and details"),
            (-400, "Paid out"),
            (-480, "Paid in"),
            (-560, "Balance"),
        ]
    ]
    body = []
    for n, (day, cents, name, left) in enumerate(rows):
        first = [(40, f"{day:%d %b %y}")] * (n == 0 or rows[n - 1][0] != day)
        last = [(-560, money(left, "{} D"))] * (n == len(rows) - 1 or rows[n + 1][0] != day)
        body.append(
            [
                [*first, (100, name)],
                [(100, "LONDON"), (-400 if cents < 0 else -480, money(abs(cents))), *last],
            ]
        )
    top = [
        [(40, "Opening Balance"), (-300, money(opening, "£{} D", "£{}"))],
        [(40, "Closing Balance"), (-300, money(rows[-1][3], "£{} D", "£{}"))],
    ]
    return paged(top, header, body)


def sections(rows, opening, cheques_twice=False, **options):
    """Unsigned amounts under titles, cheques side by side, and a table of daily balances."""
    cheques = [row for row in rows if row[1] < 0][:5]
    body = []
    for title, sign in (("Deposits and additions", 1), ("Electronic withdrawals", -1)):
        part = [row for row in rows if sign * row[1] > 0 and (cheques_twice or row not in cheques)]
        lines = [[(40, f"{day:%m/%d}"), (100, name), (-560, money(abs(cents)))] for day, cents, name in part]
        body.append([[], [(40, title)], [(40, "Date"), (100, "Description"), (-560, "Amount")], lines[0]])
        body += [[line] for line in lines[1:]]
        body[-1].append([(40, f"Total {title.lower()}"), (-560, money(abs(sum(row[1] for row in part))))])

    def across(items, cells):
        return [
            [cell for n, item in enumerate(items[at : at + 2]) for cell in cells(260 * n, item)]
            for at in range(0, len(items), 2)
        ]

    listed = across(
        list(enumerate(cheques, 1001)),
        lambda x, c: [(40 + x, f"{c[0]}*"), (120 + x, f"{c[1][0]:%m/%d}"), (-260 - x, money(-c[1][1]))],
    )
    heads = across([0, 1], lambda x, _: [(40 + x, "Number"), (120 + x, "Date"), (-260 - x, "Amount")])
    body.append([[], [(40, "Checks paid")], *heads, *listed])
    days = list({day: left for day, _, _, left in running(rows, opening)}.items())
    heads = across([0, 1], lambda x, _: [(40 + x, "Date"), (-200 - x, "Amount")])
    body.append(
        [
            [],
            [(40, "Daily ending balance")],
            *heads,
            *across(days, lambda x, d: [(40 + x, f"{d[0]:%m/%d}"), (-200 - x, money(d[1]))]),
        ]
    )
    return paged(summary(rows, opening, **options), [], body)


def cheques_twice(rows, opening):
    return sections(rows, opening, cheques_twice=True)


def card(rows, opening, payment="{} CR", charge="{}"):
    """What is owed is positive, each row has two dates, and the summary runs across the page."""
    closing = opening + sum(row[1] for row in rows)
    top = [
        [(40, "Card number XXXX XXXX XXXX 6426"), (340, f"Statement date {rows[-1][0]:%d %b %Y}")],
        [
            (-150, "Previous balance"),
            (-300, "New balance"),
            (-430, "Minimum payment"),
            (-560, "Credit limit"),
        ],
        [
            (-150, money(-opening, "{} CR")),
            (-300, money(-closing, "{} CR")),
            (-430, "25.00"),
            (-560, "90,000.00"),
        ],
    ]
    header = [
        [(40, "Trans"), (90, "Post")],
        [(40, "date"), (90, "date"), (140, "Description"), (-560, "Amount")],
    ]
    body = [
        [
            [
                (40, f"{day - timedelta(1):%b %d}"),
                (90, f"{day:%b %d}"),
                (140, name),
                (-560, money(cents, charge, payment)),
            ]
        ]
        for day, cents, name in rows
    ]
    bottom = [
        [],
        [(40, "Interest charged this year"), (-560, "41.20")],
        [(40, "Purchases"), (200, "24.99%"), (-560, "310.00")],
    ]
    return paged(top, header, body, bottom)


def card_with_minus_payments(rows, opening):
    return card(rows, opening, "-${}", "${}")


def card_with_minus_charges(rows, opening):
    return card(rows, opening, "{}", "({})")


def newest_first(rows, opening):
    """One unsigned column, whose directions only the running balance gives."""
    header = [[(40, "Date"), (110, "Details"), (-480, "Amount"), (-560, "Balance")]]
    body = [
        [[(40, f"{day}"), (110, name), (-480, money(abs(cents))), (-560, money(left))]]
        for day, cents, name, left in reversed(running(rows, opening))
    ]
    return paged(summary(rows, opening), header, body)


def german(rows, opening):
    """Decimal commas, signs after the amounts, and balances that are known only by their dates."""

    def balance(day, cents):
        return [(140, f"Kontostand am {day:%d.%m.%Y}"), (-560, money(cents, "{} S", "{} H", comma=True))]

    header = [[(40, "Buchung"), (90, "Wert"), (140, "Vorgang"), (-560, "Betrag in EUR")]]
    body = [
        [
            [
                (40, f"{day:%d.%m.}"),
                (90, f"{day:%d.%m.}"),
                (140, name),
                (-560, money(cents, "{}-", "{}+", comma=True)),
            ]
        ]
        for day, cents, name in rows
    ]
    body[0].insert(0, balance(rows[0][0] - timedelta(1), opening))
    return paged([], header, body, [balance(rows[-1][0], opening + sum(row[1] for row in rows))])


def french(rows, opening):
    """Spaces between thousands, and balances that stand in the debit or the credit column."""

    def figure(cents):
        return -480 if cents < 0 else -560, money(abs(cents), comma=True).replace(".", " ")

    header = [[(40, "Date"), (110, "Libellé"), (-480, "Débit"), (-560, "Crédit")]]
    body = [[[(40, f"{day:%d/%m/%Y}"), (110, name), figure(cents)]] for day, cents, name in rows]
    body[0].insert(0, [(110, "ANCIEN SOLDE"), figure(opening)])
    return paged([], header, body, [[(110, "NOUVEAU SOLDE"), figure(opening + sum(row[1] for row in rows))]])


def unknown_headings(rows, opening):
    """Headings in a language that the reader does not know, so only positions and balances are left."""
    header = [[(40, "Kirjaus"), (110, "Selite"), (-400, "Otot"), (-480, "Panot"), (-560, "Tilanne")]]
    body = [
        [
            [
                (40, f"{day:%d.%m.%Y}"),
                (110, name),
                (-400 if cents < 0 else -480, money(abs(cents))),
                (-560, money(left)),
            ]
        ]
        for day, cents, name, left in running(rows, opening)
    ]
    return paged([[(40, "Opening balance"), (-300, money(opening))]], header, body)


def numbered_rows(rows, opening):
    """A serial number before the date, a zero in the unused column, and marks on the balances."""
    header = [
        [
            (20, "No"),
            (45, "Txn Date"),
            (115, "Narration"),
            (-400, "Debit Amount"),
            (-480, "Credit Amount"),
            (-560, "Balance"),
        ]
    ]
    body = [
        [
            [
                (20, str(n)),
                (45, f"{day:%d-%b-%Y}"),
                (115, name),
                (-400, money(max(-cents, 0))),
                (-480, money(max(cents, 0))),
                (-560, money(left, "{}Dr", "{}Cr")),
            ]
        ]
        for n, (day, cents, name, left) in enumerate(running(rows, opening), start=1)
    ]
    return paged([], header, body)


def company_card(rows, opening):
    """Payments first, then each holder's charges under a card number of their own, with a total."""
    header = [(40, "Date"), (100, "Description"), (-560, "Amount")]
    charges = [row for row in rows if row[1] < 0]
    parts = {"Payments": [row for row in rows if row[1] > 0]}
    parts |= {f"Holder {name} Card ending 100{n}": charges[n::3] for n, name in enumerate("ABC")}
    body = []
    for title, part in parts.items():
        lines = [
            [(40, f"{day:%m/%d/%y}*"), (100, name), (-560, money(-cents, "-${}", "${}"))]
            for day, cents, name in part
        ]
        body.append(
            [[], [(40, title)], header, *lines, [(100, "Total"), (-560, money(-sum(r[1] for r in part)))]]
        )
    top = [
        [(40, "Account ending 9-71000")],
        [(40, "New Balance"), (-300, money(-opening - sum(row[1] for row in rows)))],
        [(40, "Minimum Payment Due"), (-300, "35.00")],
        [(40, "Previous Balance"), (-300, money(-opening))],
    ]
    return paged(top, [], body, size=2)


def side_column(rows, opening):
    """The description comes first, and a column of its own says debit or credit."""
    header = [[(40, "Particulars"), (250, "Date"), (-420, "Amount"), (440, "Dr/Cr"), (-560, "Balance")]]
    body = [
        [
            [
                (40, name),
                (250, f"{day:%d%b%y}".upper()),
                (-420, money(abs(cents))),
                (440, "DR" if cents < 0 else "CR"),
                (-560, money(left)),
            ]
        ]
        for day, cents, name, left in running(rows, opening)
    ]
    return paged(summary(rows, opening), header, body)


def titles_without_words(rows, opening):
    """Two lists of unsigned amounts whose titles give no direction, so only the balances can."""
    body = []
    for title, sign in (("Part one", -1), ("Part two", 1)):
        lines = [
            [(40, f"{d:%b %d, %Y}"), (130, name), (-560, money(abs(c)))]
            for d, c, name in rows
            if sign * c > 0
        ]
        body.append([[], [(40, title)], *lines])
    return paged(summary(rows, opening), [], body)


LAYOUTS = [
    company_card,
    side_column,
    titles_without_words,
    two_columns,
    date_once,
    sections,
    cheques_twice,
    card,
    card_with_minus_payments,
    card_with_minus_charges,
    newest_first,
    german,
    french,
    unknown_headings,
    numbered_rows,
]
