from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party samples, labelled books and reference answers, kept beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the folder of third-party data is not beside this checkout")
    return folder
