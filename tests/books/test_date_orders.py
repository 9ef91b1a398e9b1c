"""A quiet month's file takes its date order from the files like it."""

from datetime import date

import pytest

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.population import load
from ledgertrace.books.question import OpenQuestionError
from tests.books.tables.books import save


def table(days, header="Date,Description,Amount"):
    return "\n".join([header, *(f"{day}/2025,Fee,-5.00" for day in days), ""])


def qif(days):
    return "!Type:Bank\n" + "".join(f"D{day}/2025\nT-5.00\nPFee\n^\n" for day in days)


def loaded(folder, *texts):
    return load([save(folder, text, f"file {n}") for n, text in enumerate(texts)], Engagement())


@pytest.mark.parametrize("write", [table, qif])
def test_the_other_months_settle_the_order(tmp_path, write):
    quiet = loaded(tmp_path, write(["02/03", "02/09"]), write(["01/14", "01/20"])).sources[0]
    assert (quiet.first_date, quiet.last_date) == (date(2025, 2, 3), date(2025, 2, 9))


@pytest.mark.parametrize(
    "others",
    [
        [table(["01/14", "01/20"], "Posted Date,Description,Amount")],
        [table(["01/14", "01/20"]), table(["14/03", "20/03"])],
        [table(["14/01", "20/01"])],
    ],
    ids=["another layout", "they disagree", "their order scatters the dates"],
)
def test_the_question_stands(tmp_path, others):
    with pytest.raises(OpenQuestionError) as asked:
        loaded(tmp_path, table(["02/03", "02/09"]), *others)
    assert (asked.value.file, asked.value.key) == ("file 0", ("date_order",))
