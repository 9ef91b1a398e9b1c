"""Made-up company names, put together from word lists."""

import numpy as np
import polars as pl

from ledgertrace.models.arrays import Ints


def _words(text: str) -> pl.Series:
    return pl.Series(text.split())


_BRANDS = _words(
    "Acorn Anchor Anvil Apex Arrow Atlas Aurora Badger Bayside Bellows Bluff Breeze Bridge Bronze Cairn "
    "Canal Capstan Cascade Chalk Cirrus Clover Comet Compass Condor Cove Crescent Dolphin Drift Eagle Echo "
    "Estuary Falcon Fathom Fjord Forge Foxglove Gable Garnet Geyser Granite Gull Halo Harbour Heather Heron "
    "Horizon Ibis Inlet Ivory Jetty Juniper Keel Keystone Lagoon Lantern Lattice Lynx Magnet Meadow Meridian "
    "Mistral Nectar Nova Oasis Orbit Osprey Otter Pebble Pinnacle Plover Prism Quarry Quill Rampart Reef "
    "Saffron Sextant Summit Tandem Tundra Umber Upland Vector Vertex Walnut Wharf Yarrow Zephyr"
)
_TRADES = _words(
    "Adhesives Apparel Bakeries Bearings Beverages Cables Castings Catering Ceramics Chemicals Coatings "
    "Controls Couriers Dairies Devices Electrical Engineering Fabrics Fasteners Filters Flooring Furniture "
    "Glazing Haulage Hydraulics Imaging Instruments Joinery Lighting Logistics Machinery Mouldings Networks "
    "Nurseries Paper Printing Pumps Robotics Roofing Signs Software Timber Valves Welding"
)
_REGIONS = (
    pl.Series([None])
    .cast(pl.String)
    .append(
        _words(
            "North South East West Central Coastal Highland Lowland Valley Island Metro Regional National "
            "Global Atlantic Pacific Nordic Alpine Baltic Iberia Americas Europe Asia Africa Overseas Direct "
            "Online Wholesale Retail Export"
        )
    )
)
_FORMS = _words("Inc LLC Ltd Co Corp plc GmbH")

PAIRS = len(_BRANDS) * len(_TRADES)
NAMES = PAIRS * len(_REGIONS)


def company_names(numbers: Ints, seed: int) -> pl.Series:
    """Give each number, up to about 120,000, a name of its own. Numbers below `PAIRS` get the shortest."""
    rng = np.random.default_rng(seed)
    pair = rng.permutation(PAIRS)[numbers % PAIRS]
    words = (
        _BRANDS[pair // len(_TRADES)],
        _TRADES[pair % len(_TRADES)],
        _REGIONS[numbers // PAIRS],
        _FORMS[rng.integers(len(_FORMS), size=PAIRS)[pair]],
    )
    return pl.select(name=pl.concat_str(*map(pl.lit, words), separator=" ", ignore_nulls=True)).to_series()
