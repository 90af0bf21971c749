"""Launches Debian's Chromium and Firefox, restricted to loopback. Playwright controls Firefox via WebDriver BiDi."""

import os
import shutil

import pytest

in_both_browsers = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)

EXECUTABLE_NAMES = {"chromium": ["chromium", "chromium-browser"], "firefox": ["firefox-esr", "firefox"]}
CHROMIUM_DISABLED_FEATURES = [
    # Each of these features starts an unused renderer per browser context, which doubles the context's CPU time.
    "InitialWebUI",
    "PreloadTopChromeWebUI",
    "SpareRendererForSitePerProcess",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxFullPopup",
    "WebUIOmniboxPopup",
    "WebUIReloadButton",
    # Playwright's defaults, repeated because Chromium reads only the last --disable-features.
    "AimEnabled",
    "AvoidCorsURLLoaderRestartOnRedirect",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "BlockOriginHeaderModificationOnRedirect",
    "DestroyProfileOnBrowserClose",
    "DialMediaRouteProvider",
    "GlobalMediaControls",
    "HttpsUpgrades",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
    "ThirdPartyStoragePartitioning",
    "Translate",
]
CHROMIUM_ARGUMENTS = [
    "--disable-background-networking",
    "--disable-component-update",
    f"--disable-features={','.join(CHROMIUM_DISABLED_FEATURES)}",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    "--no-proxy-server",
]
# Playwright itself turns off updates, Safe Browsing, studies and health reports.
FIREFOX_PREFERENCES = {
    "network.captive-portal-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
    "ui.prefersReducedMotion": 1,
    "dom.events.testing.asyncClipboard": True,
}
CONTEXT_OPTIONS = {
    "chromium": {"reduced_motion": "reduce", "permissions": ["clipboard-read", "clipboard-write"]},
    "firefox": {},
}


def skip_missing_dependency(dependency):
    """Skips the test because `dependency` is missing. Fails instead in CI, where every dependency is required."""
    fail_or_skip = pytest.fail if os.environ.get("CI") else pytest.skip
    fail_or_skip(f"the console's tests need {dependency}")


def launch_browser(playwright, browser_name):
    executable_names = EXECUTABLE_NAMES[browser_name]
    executable_path = next(filter(None, map(shutil.which, executable_names)), None)
    if executable_path is None:
        skip_missing_dependency(f"{executable_names[0]} on PATH")
    if browser_name == "chromium":
        return playwright.chromium.launch(executable_path=executable_path, args=CHROMIUM_ARGUMENTS)
    return playwright.firefox.launch(
        channel="moz-firefox", executable_path=executable_path, firefox_user_prefs=FIREFOX_PREFERENCES
    )
