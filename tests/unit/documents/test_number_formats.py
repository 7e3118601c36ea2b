import random
from datetime import date, datetime, time, timedelta

import pytest

from ngm_core.documents.number_formats import BUILT_IN_CODES, comparable, formatted

ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'


@pytest.mark.parametrize(
    ("value", "code", "shown", "compared"),
    [
        (0.1 + 0.2, "General", "0.3", 0.3),
        (4006381333931.0, "General", "4006381333931", 4006381333931),
        (0.0375, "0.00%", "3.75%", 0.0375),
        (2.675, "0.00", "2.68", 2.675),
        (1234567, "#,##0", "1,234,567", 1234567),
        (-80.5, ACCOUNTING, "$(80.50)", -80.5),
        (0, ACCOUNTING, "$-", 0),
        (19.9, "#,##0.00\\ [$€-407]", "19.90 €", 19.9),
        (2_500_000, '0.0,,"M"', "2.5M", 2_500_000),
        (12, '0" days"', "12 days", 12),
        (12, "0 m", "12 m", 12),
        (12.5, "0.0 kg", "12.5 kg", 12.5),
        (1, '"Yes";"Yes";"No"', "Yes", 1),
        (5, ";;;", "", 5),
        (1.75, "# ?/?", "1 3/4", 1.75),
        (123456, "0.00E+00", "1.23E+05", 123456),
        (58, "00000", "00058", "00058"),
        (58, '"INV-"0000', "INV-0058", "INV-0058"),
        (5550100, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "555-0100", "555-0100"),
        (45123, "DD.MM.YYYY", "16.07.2023", date(2023, 7, 16)),
        (45123, "d.m.yyyy", "16.7.2023", date(2023, 7, 16)),
        (45123, "mmmm d, yyyy", "July 16, 2023", date(2023, 7, 16)),
        (45123, '[$-411]ggge"年"m"月"d"日"', "2023-07-16", date(2023, 7, 16)),
        (45123, "[$-x-sysdate]dddd\\,\\ mmmm\\ dd\\,\\ yyyy", "Sunday, July 16, 2023", date(2023, 7, 16)),
        (45123.75, BUILT_IN_CODES[22], "2023-07-16 18:00", datetime(2023, 7, 16, 18)),
        (0.4375, "h:mm AM/PM", "10:30 AM", time(10, 30)),
        (1.5, "[h]:mm", "36:00", timedelta(hours=36)),
        (1e12, "yyyy-mm-dd", "1000000000000", 10**12),
    ],
)
def test_a_number_is_shown_by_its_code_and_compared_by_its_value(value, code, shown, compared):
    assert (formatted(value, code), comparable(value, code)) == (shown, compared)


def test_dates_may_count_from_1904():
    assert formatted(366, "yyyy-mm-dd", from_1904=True) == "1905-01-01"
    assert comparable(366, "yyyy-mm-dd", from_1904=True) == date(1905, 1, 1)


def test_no_code_and_no_value_raises():
    rng = random.Random(2)
    pieces = [*'0#?.,%/;"\\_*@[]ymdhsE+- ', "[h]", "[>5]", "[$€-1]", "AM/PM", "General"]
    for _ in range(3000):
        code = "".join(rng.choices(pieces, k=rng.randrange(9)))
        value = rng.choice([0, -1, 0.5, 45123.2, 1e300, -1e-300, float("inf"), float("nan")])
        assert isinstance(formatted(value, code), str)
        comparable(value, code)
