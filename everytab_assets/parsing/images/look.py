"""How an RGBA icon looks on a tab: whether there is anything to see, and against which colour."""

from PIL import Image

_LEAST_SIDE = 2
_NEARLY_WHITE = bytes(range(250, 256))
_NEARLY_CLEAR = bytes(range(16))
_LEAST_SHARE_SEEN = 0.04


def _flags(levels: range) -> bytes:
    return bytes(level in levels for level in range(256))


_VISIBLE = _flags(range(64, 256))
# The levels of red, green and blue that each make a pixel stand out. The eye is keenest on green and dullest on blue.
_SEEN_ON = {
    "dark": [_flags(range(least, 256)) for least in (130, 95, 175)],
    "light": [_flags(range(most)) for most in (185, 205, 130)],
}


def is_blank(image: Image.Image) -> bool:
    """A spacer pixel, or nothing visible."""
    return max(image.size) < _LEAST_SIDE or not image.tobytes("raw", "A").strip(_NEARLY_CLEAR)


def is_plain_white(image: Image.Image) -> bool:
    return not image.tobytes().strip(_NEARLY_WHITE)


def tone_of(image: Image.Image) -> str | None:
    """`dark` or `light` if next to nothing of the icon stands out from a tab of that colour."""
    pixels = image.tobytes()

    def where(channel: int, flags: bytes) -> int:
        """One bit a pixel, which is several times cheaper than Pillow's operations on so small an image."""
        return int.from_bytes(pixels[channel::4].translate(flags))

    visible = where(3, _VISIBLE)
    for tone, (red, green, blue) in _SEEN_ON.items():
        seen = visible & (where(0, red) | where(1, green) | where(2, blue))
        if seen.bit_count() < _LEAST_SHARE_SEEN * visible.bit_count():
            return tone
    return None
