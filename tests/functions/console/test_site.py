import re
import subprocess
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pombo.resources import ActivityType, EndpointType, Outcome
from pombo_core.model.settings import Console, Settings
from pombo_functions.console import accent
from pombo_functions.console.site import STATIC_DIRECTORY, serve_file


def list_linked_files(site_settings, path="/console/"):
    html = serve_file(path, site_settings).body
    return [f"/console/{name}" for name in re.findall(r'(?:src|href)="(?!data:)([^"]+)"', html)]


def test_page_loads_one_stylesheet_and_one_script_cached_as_immutable():
    responses = [serve_file(path, Settings()) for path in list_linked_files(Settings())]
    assert [response.content_type for response in responses] == [
        "text/css; charset=utf-8",
        "text/javascript; charset=utf-8",
    ]
    assert all("immutable" in response.headers["Cache-Control"] for response in responses)
    assert serve_file("/console/", Settings()).headers["Cache-Control"] == "no-cache"


def test_every_file_has_security_headers():
    for path in ["/console/", "/console/operator", *list_linked_files(Settings())]:
        headers = serve_file(path, Settings()).headers
        policy = headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none';")
        assert policy.endswith("frame-ancestors 'none'")
        assert not re.search(r"unsafe|\*|http", policy)
        assert (headers["Referrer-Policy"], headers["X-Content-Type-Options"]) == ("no-referrer", "nosniff")


def test_listed_origins_may_frame_the_page():
    site_settings = Settings(console=Console(frame_origins=("https://a.example/", "https://*.b.example:8443")))
    policy = serve_file("/console/", site_settings).headers["Content-Security-Policy"]
    assert policy.endswith("frame-ancestors https://a.example https://*.b.example:8443")


def test_operator_page_cannot_be_framed():
    site_settings = Settings(console=Console(frame_origins=("https://a.example",)))
    assert (
        serve_file("/console/operator", site_settings)
        .headers["Content-Security-Policy"]
        .endswith("frame-ancestors 'none'")
    )


def test_customer_page_does_not_load_operator_code():
    scripts = [list_linked_files(Settings(), page)[1] for page in ("/console/", "/console/operator")]
    assert ["dead-letters" in serve_file(script, Settings()).body for script in scripts] == [False, True]


def test_url_without_trailing_slash_is_redirected_under_any_prefix():
    response = serve_file("/console", Settings())
    assert (response.status_code, response.headers["Location"]) == (308, "console/")


@pytest.mark.parametrize("name", ["../site.py", "index.html", "scripts/main.js", "console.0.js", "/", "\0"])
def test_other_paths_are_not_served(name):
    assert serve_file(f"/console/{name}", Settings()) is None


def test_new_accent_color_changes_stylesheet_url():
    branded_settings = Settings(brand="Acme", console=Console(accent_color="#FFDD00"))
    stylesheet, script = list_linked_files(branded_settings)
    assert [stylesheet in list_linked_files(Settings()), script in list_linked_files(Settings())] == [False, True]
    assert "--accent: #FFDD00; --on-accent: #000000" in serve_file(stylesheet, branded_settings).body
    assert "<title>Webhooks · Acme</title>" in serve_file("/console/", branded_settings).body


@pytest.mark.parametrize(
    ("literal_type", "module"),
    [
        (ActivityType, "widgets/activity-log.js"),
        (Outcome, "widgets/event-outcome.js"),
        (EndpointType, "core/endpoint-types.js"),
    ],
    ids=["activity", "outcome", "endpoint"],
)
def test_console_has_label_for_every_api_enum_value(literal_type, module):
    source = (STATIC_DIRECTORY / "scripts" / module).read_text(encoding="utf-8")
    assert [name for name in get_args(literal_type) if f"\n  {name}: " not in source] == []


def test_contrast_matches_known_ratios():
    assert accent.compute_contrast_ratio("#000000", "#ffffff") == pytest.approx(21)
    assert accent.compute_contrast_ratio("#ffffff", "#767676") == pytest.approx(4.54, abs=0.005)


@settings(derandomize=True, deadline=None)
@given(st.binary(min_size=3, max_size=3))
def test_any_accent_is_readable_on_every_surface_of_both_schemes(channels):
    fill, on_fill, light, dark = re.findall(r"#\w{6}", accent.build_accent_css(f"#{channels.hex()}"))
    theme = (STATIC_DIRECTORY / "styles/theme.css").read_text(encoding="utf-8")
    surfaces = re.findall(r"--(?:page|surface|sunken): light-dark\((#\w+), (#\w+)\)", theme)
    assert len(surfaces) == 3
    assert accent.compute_contrast_ratio(fill, on_fill) >= 4.5
    for light_surface, dark_surface in surfaces:
        assert (
            min(accent.compute_contrast_ratio(light, light_surface), accent.compute_contrast_ratio(dark, dark_surface))
            >= 4.5
        )


def test_committed_bundle_matches_sources(tmp_path):
    subprocess.run(
        ["npm", "run", "--silent", "console", "--", f"--outdir={tmp_path}"], cwd=STATIC_DIRECTORY, check=True
    )

    def read_files(directory):
        return {path.name: path.read_text(encoding="utf-8") for path in directory.iterdir()}

    is_current = read_files(tmp_path) == read_files(STATIC_DIRECTORY / "bundle")
    assert is_current, "The committed bundle is out of date. Run `make console`."
