"""Honest books and planted schemes, with known answers.

    run = simulate("journal", ["round-tripping:relayed", "lapping"], seed=7)
    run.book           # a `Book` in the standard schema, with account classes set
    run.truth          # a `Planted` for each scheme: .scheme, .variant, .parties, .repeats, .amount, dates
    run.write(folder)  # saves CSV and truth.json, and gives the paths of the CSV files

| Kind        | Layouts                                    | Schemes                                       |
|-------------|--------------------------------------------|-----------------------------------------------|
| journal     | journal                                    | all                                           |
| receivables | receipts, no-receipts, listing             | lapping, sequence                             |
| bank        | named, unnamed, named-files, unnamed-files | kiting, round-tripping, cash-advance, sequence|
| series      | returns, earnings, balances                | smoothing, period-end, sequence               |
| events      | entities                                   | sequence                                      |

Variants follow a colon: `lapping:opportunist|rotation`, `kiting:ring|pair`, `round-tripping:direct|relayed`,
`cash-advance:daily|weekly|affiliate|stacked`, `period-end:rotation|accruals`, `smoothing:invented|reserve`
and `sequence:cycle|turns`. The seed decides whatever is not given: variant, `layout`, `lines`, `months`,
`repeats`, chart of accounts, headers, dates, amounts and sloppiness.

To plant in any other book, make `host = Host(book, seed)`, call `plant(host, scheme, repeats=..., scale=...)`
for each scheme, and take `host.book()`.
"""

from ledgertrace.simulate.demo import demo_company
from ledgertrace.simulate.plants import PLANTERS, plant
from ledgertrace.simulate.plants.host import CannotPlantError, Host, Planted
from ledgertrace.simulate.simulation import LAYOUTS, Simulation, simulate

__all__ = [
    "LAYOUTS",
    "PLANTERS",
    "CannotPlantError",
    "Host",
    "Planted",
    "Simulation",
    "demo_company",
    "plant",
    "simulate",
]
