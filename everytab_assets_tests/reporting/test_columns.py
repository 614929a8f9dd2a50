import pytest

from everytab_assets.reporting.columns import aligned


@pytest.mark.parametrize("title", ["shop", "写真", "cafe\u0301", "🙂ok"])
def test_columns_line_up_by_the_cells_that_a_title_takes(title):
    assert aligned([("title", "tabs"), (title, "7")], "<>") == ["title  tabs", f"{title}      7"]
