import json
import random
import re

import pytest

from pombo_core.endpoints.templates.bodies import render_template, validate_template
from pombo_core.model.errors import InvalidInputError

TABLE_ROW = '<tr class="row1">\n<td class="col1"></td><td class="col2"></td></tr>\n'


def build_envelope(data):
    text = data if isinstance(data, str) else json.dumps(data)
    return f'{{"id":"evt_1","type":"invoice.paid","timestamp":"2027-03-01T12:20:00.000000Z","data":{text}}}'.encode()


@pytest.mark.parametrize(
    "value", ["1.10", "1e400", "-0", "12345678901234567890123", "9" * 5000, "true", "null", '"7"', '{"a":[0.10,{}]}']
)
def test_placeholder_that_fills_a_string_preserves_its_type_and_digits(value):
    assert (
        render_template({"v": "{{ data.v }}"}, build_envelope(f'{{"v":{value}}}')).body.decode() == f'{{"v":{value}}}'
    )


@pytest.mark.parametrize(
    ("template", "expected_body"),
    [
        ("€ {{ data.price }}", "€ 1.10"),
        ("{{ data.price | times: 2 }}", 2.2),
        ("{{ data.absent }}", None),
        ("{{ data.absent | default: 'none' }}", "none"),
        ("is {{ data.inner }}", 'is {"a":null}'),
        ("{{ data.tags | json }}", '["a","b"]'),
        ("{% for tag in data.tags %}{{ tag | upcase }}{% unless forloop.last %} {% endunless %}{% endfor %}", "A B"),
        ("{% assign n = data.tags.size %}{% if n > 1 %}many{% endif %}", "many"),
        ("{{ timestamp | date: '%d.%m.%Y' }}", "01.03.2027"),
        ("{{ data.text }}!", '", "x": "{{ id }}\n!'),
        ("{{ data.inner | append: '' }} {{ data.tags | append: '' }}", '{"a":null} ["a","b"]'),
        ("a{% if id %} {% endif %}b{% for tag in data.tags %} {% endfor %}c", "a b  c"),
        ("{% tablerow tag in data.tags %}{% assign n = tablerowloop.col %}{% endtablerow %}{{ n }}", TABLE_ROW + "2"),
        ("{% raw %}{{ id{% endraw %}", "{{ id"),
        ("{{ (1..3) }}", [1, 2, 3]),
        ("{% if (1..3) contains 3 %}yes{% endif %}", "yes"),
        ("{{ '1.5,2' | split: ',' | sum }}", 3.5),
        ("{{ now | date: '%Y' | size }} {{ today | date: '%H:%M' }}", "4 00:00"),
        pytest.param("{% if id %}" * 10 + "x" + "{% endif %}" * 10, "x", id="tags 10 deep"),
        pytest.param("{% if " + "nil or " * 200 + "id %}x{% endif %}", "x", id="200 operators"),
        ("{% for n in (1..2000) %}{% assign s = s | append: 'x' %}{% endfor %}{{ s.size }}", "2000"),
        ("{% if data.text >= 5 or data.tags <= 5 %}yes{% else %}no{% endif %}", "no"),
        ("{% for n in data.price %}{{ n }}{% else %}none{% endfor %}", "none"),
        (
            "{% for t in data.tags limit: 1 %}{% endfor %}{% for t in data.tags offset: continue %}{{ t }}{% endfor %}",
            "b",
        ),
        ("{% assign größe = 1 %}{{ größe }}{{ data.3ds | default: 2 }}", "12"),
        ("{{ id | append: '}' }}", "evt_1}"),
        ("{% if nil %}a{% else if id %}b{% endif id %}", "b"),
        ("{{ timestamp | date: '%S.%f %%f' }}", "00.000000 %f"),
        ("{{ 1.256 | round: 42 }}", 1.256),
        ("{{ data.inner.a | sort: 'name' }}", []),
        ("{{ 'a  b' | split: ' ' | last | append: '<' }}", "b<"),
        ("={{ '1,2' | split: ',' | sum | json }}", "=3"),
        ("{{ 2.5 | round }} {{ id | first }} {% if data.absent == blank %}{{ true | upcase }}{% endif %}", "3 e TRUE"),
        pytest.param("{{ id" + " | strip" * 250 + " }}", "evt_1", id="250 filters"),
        ({"{{ type }}": [1, False, "plain"]}, {"invoice.paid": [1, False, "plain"]}),
    ],
)
def test_template_renders_the_expected_body(template, expected_body):
    data = r'{"price":1.10,"inner":{"a":null},"tags":["a","b"],"text":"\", \"x\": \"{{ id }}\n"}'
    assert json.loads(render_template(validate_template(template), build_envelope(data)).body) == expected_body


@pytest.mark.parametrize(
    ("template", "expected_message"),
    [
        ("slak", "no such preset"),
        ({"a": ["{{ data"]}, "at a[0]"),
        ({"a": "{{ data | shout }}"}, "no filter shout"),
        ({"a": "{{ payload.x }}"}, "no variable payload"),
        ({"a": "{% include 'other' %}"}, "include"),
        ({"a": "{% if id %}" * 20 + "{% endif %}" * 20}, "nesting"),
        ({"a": "{% if id %}" * 11 + "{% endif %}" * 11}, "deeper than 10"),
        ({"a": "{{ id" + " | strip" * 251 + " }}"}, "more than 250 filters"),
        ({"a": "{{ id }"}, "no closing"),
        ({"a": "{% if id"}, "no closing"),
        ({"a": "{{ forloop.index }}"}, "no variable forloop"),
        ({"a": "x" * 20_000}, "16 KiB"),
    ],
)
def test_invalid_template_is_rejected_with_the_cause(template, expected_message):
    with pytest.raises(InvalidInputError) as exc_info:
        validate_template(template)
    assert expected_message in exc_info.value.message


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{% for a in (1..200) %}{% for b in (1..200) %}{% endfor %}{% endfor %}", "more than 10,000 times"),
        ("{% for a in (1..400) %}{{ data.text }}{% endfor %}", "larger than 320 KiB"),
        (["{{ data.text }}"] * 400, "larger than 320 KiB"),
        ("{% for a in (1..9000) %}{% assign n = data.text | split: '' | uniq %}{% endfor %}", "too much time"),
        ("{% if (1..99999999999) contains 'a' %}{% endif %}", "too much time"),
        ("{{ data.text | replace: 's', data.text | replace: 's', data.text }}", "too much memory"),
        ("{{ data.text | size | uniq: 'name' }}", "filter uniq"),
        ("{{ data.text | slice: data.text }}", "filter slice"),
        ("{{ 1 | modulo: 0 }}", "divides by zero"),
        ("{% break %}", "outside a loop"),
        ("{% if data.text > 1 %}{% endif %}", "wrong type"),
        ({"{{ data.a }}": 1, "{{ data.b }}": 2}, "same name"),
    ],
)
def test_render_error_names_its_cause_omits_event_data_and_does_not_affect_the_next_render(template, cause):
    error = render_template(template, build_envelope({"text": "s" * 1000})).error
    assert cause in error
    assert "sss" not in error
    assert render_template("{{ id }}", build_envelope({})).body == b'"evt_1"'


def generate_event_data():
    rng = random.Random(1)
    fragments = [
        "<!channel>",
        "<at>Ana</at>",
        "@everyone",
        "```",
        "`",
        "{{DATE(x)}}",
        "&",
        "😀",
        "\n",
        '"',
        "[a](b)",
        "語",
    ]

    def generate_text(max_length):
        return "".join(rng.choices(fragments, k=rng.randrange(max_length)))

    yield from ({}, None, [], '""', {str(n): "" for n in range(5000)}, {str(n): "語" * 70 for n in range(500)})
    for _ in range(50):
        yield {generate_text(3): generate_text(rng.choice([3, 300])) for _ in range(rng.choice([1, 80]))}


def count_utf16_units(text):
    return len(text.encode("utf-16-le")) // 2


def test_slack_preset_renders_escaped_plain_text_within_the_length_limit():
    for data in generate_event_data():
        message = json.loads(render_template("slack", build_envelope(data)).body)
        header, section, _ = message["blocks"]
        assert message["text"] == header["text"]["text"] == "invoice.paid"
        assert section["text"]["type"] == "plain_text"
        assert 0 < count_utf16_units(section["text"]["text"]) <= 3000
        assert not re.search("[<>]|&(?!amp;|lt;|gt;)", section["text"]["text"])


def test_discord_preset_renders_one_code_block_within_the_length_limit_and_disables_mentions():
    for data in generate_event_data():
        message = json.loads(render_template("discord", build_envelope(data)).body)
        assert message["allowed_mentions"] == {"parse": []}
        assert count_utf16_units(message["content"]) <= 2000
        assert message["content"].count("``") == 2


def test_teams_preset_renders_only_text_runs_within_the_size_limit():
    for data in generate_event_data():
        body = render_template("teams", build_envelope(data)).body
        assert max(len(body), 2 * count_utf16_units(body.decode())) < 28_000
        blocks = json.loads(body)["attachments"][0]["content"]["body"]
        assert {run["type"] for block in blocks for run in block["inlines"]} == {"TextRun"}
        assert not re.search(rb"<at>|\{\{", body)


def test_preset_renders_a_line_for_each_field():
    message = json.loads(render_template("slack", build_envelope('{"total":1.10,"to":{"names":["Ana",null]}}')).body)
    assert message["blocks"][1]["text"]["text"] == "total: 1.10\nto.names[0]: Ana\nto.names[1]: null"
