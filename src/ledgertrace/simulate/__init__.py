"""Honest books and planted schemes, with known answers.

    run = simulate("journal", ["round-tripping:relayed", "lapping"], seed=7)
    run.book           # a `Book` in the standard schema, with account classes set
    run.truth          # a `Planted` for each scheme: .scheme, .variant, .parties, .repeats, .amount, dates
    run.write(folder)  # saves CSV and truth.json, and gives the paths of the CSV files

`LAYOUTS` lists the layouts of each kind of book. `PLANTERS[scheme].variants` lists a scheme's variants in
each kind, and a variant follows its scheme after a colon. The seed decides whatever is not given: variant,
`layout`, `lines`, `months`, `repeats`, chart of accounts, headers, dates, amounts and sloppiness.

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
