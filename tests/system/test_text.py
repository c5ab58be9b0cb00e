from thera_system.text import table_lines


def test_a_table_keeps_its_cells_as_text_and_aligns_wide_letters():
    rows = [["山田", "007"], ["\x1b[2J", "1e3"], [" a", 5]]
    assert table_lines(rows, ["left", "right"]) == ["山田  007", "?[2J  1e3", " a      5"]


def test_a_table_of_no_rows_has_no_lines():
    assert table_lines([]) == []
