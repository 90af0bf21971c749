import pytest

from pombo import UsageError
from pombo.catalogue.files import load_catalogue


@pytest.mark.parametrize(
    ("file_name", "text", "json_path"),
    [
        ("events.json", '{"events": [{"id": "a.b", "example": {"rate": NaN}}]}', "example.rate"),
        ("events.json", '{"events": [{"id": "a.b", "example": [1, {"n": -Infinity}]}]}', "example[1].n"),
        ("events.json", '{"events": [{"id": "a.b", "example": 1e400}]}', "example"),
        ("events.json", '{"events": [{"id": "a.b", "schema": {"maximum": Infinity}}]}', "schema.maximum"),
        ("events.toml", 'events = [{ id = "a.b", example = { rate = nan } }]', "example.rate"),
        ("events.toml", 'events = [{ id = "a.b", schema = { enum = [inf] } }]', "schema.enum[0]"),
    ],
)
def test_non_finite_number_is_rejected_with_its_location(tmp_path, file_name, text, json_path):
    (tmp_path / file_name).write_text(text)
    with pytest.raises(UsageError) as exc_info:
        load_catalogue(tmp_path / file_name)
    assert f"'a.b': `{json_path}` is not a finite number" in str(exc_info.value)


def test_finite_numbers_and_nan_string_are_preserved(tmp_path):
    (tmp_path / "events.json").write_text('{"events": [{"id": "a.b", "example": ["NaN", 1e300, null]}]}')
    assert load_catalogue(tmp_path / "events.json").find("a.b").example == ["NaN", 1e300, None]
