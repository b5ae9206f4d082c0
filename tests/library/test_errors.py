from labelscore.errors import quote


def test_a_quoted_value_is_short_and_cannot_drive_a_terminal():
    assert quote("a\x1b[2J\n") == r"'a\x1b[2J\n'"
    assert len(quote(["x" * 1000] * 1000)) == 80


def test_the_end_of_a_long_link_is_not_shown_without_its_start():
    assert "SECRET" not in quote({"source": f"https://host/{'x' * 100}?signature=SECRET"})
