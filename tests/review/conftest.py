import shutil
from datetime import date

import pytest

from ledgertrace.workpaper.folder.writing import write_workpaper
from tests.review.made import results, type_in


@pytest.fixture(scope="session")
def _reviewed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reviewed")
    write_workpaper(results(a=range(10), b=range(20, 40)), folder)
    note = "Vouched to the bank's advice.\nSee B-12, é € 007."
    type_in(
        folder, "made-b", disposition="Explained", notes=note, preparer="P1", prepared_on=date(2026, 2, 3)
    )
    return folder


@pytest.fixture
def reviewed(_reviewed, tmp_path):
    """A folder with findings a and b, and entries against b typed in its workbook."""
    return shutil.copytree(_reviewed, tmp_path / "review")
