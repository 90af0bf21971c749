"""Derives shades of the accent colour that meet WCAG 2 contrast ratios in the light and dark themes."""

import colorsys

DEFAULT_ACCENT = "#4f46e5"
WHITE = "#ffffff"
BLACK = "#000000"
MIN_CONTRAST_RATIO = 4.5
# The values of `--sunken` in theme.css, which is the background with the lowest text contrast in each theme.
LIGHT_SURFACE = "#f0f1f4"
DARK_SURFACE = "#23262e"


def build_accent_css(accent: str) -> str:
    """Returns the CSS variables: `--accent` for buttons, and the readable `--accent-text` for links and outlines."""
    text_on_accent = max(WHITE, BLACK, key=lambda text_color: compute_contrast_ratio(text_color, accent))
    light_shade = find_readable_shade(accent, LIGHT_SURFACE, target_lightness=0)
    dark_shade = find_readable_shade(accent, DARK_SURFACE, target_lightness=1)
    shades = f"light-dark({light_shade}, {dark_shade})"
    return f":root {{ --accent: {accent}; --on-accent: {text_on_accent}; --accent-text: {shades}; }}"


def find_readable_shade(color: str, surface: str, *, target_lightness: float) -> str:
    """Returns `color` with the smallest change in lightness that meets `MIN_CONTRAST_RATIO` on `surface`."""
    hue, lightness, saturation = colorsys.rgb_to_hls(*_parse_hex_color(color))
    shades = (
        _format_hex_color(
            colorsys.hls_to_rgb(hue, lightness + (target_lightness - lightness) * percent / 100, saturation)
        )
        for percent in range(101)
    )
    return next(shade for shade in shades if compute_contrast_ratio(shade, surface) >= MIN_CONTRAST_RATIO)


def compute_contrast_ratio(first_color: str, second_color: str) -> float:
    min_luminance, max_luminance = sorted((_compute_luminance(first_color), _compute_luminance(second_color)))
    return (max_luminance + 0.05) / (min_luminance + 0.05)


def _compute_luminance(color: str) -> float:
    red, green, blue = (
        channel / 12.92 if channel <= 0.04045 else ((channel + 0.055) / 1.055) ** 2.4
        for channel in _parse_hex_color(color)
    )
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def _parse_hex_color(color: str) -> list[float]:
    return [byte / 255 for byte in bytes.fromhex(color.removeprefix("#"))]


def _format_hex_color(channels: tuple[float, float, float]) -> str:
    return "#" + bytes(round(channel * 255) for channel in channels).hex()
