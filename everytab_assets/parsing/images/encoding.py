"""The published form of an icon."""

import io

from PIL import Image

from everytab_assets.parsing.images.frames import PUBLISHED_SIDE


def shrink(image: Image.Image) -> Image.Image:
    """As RGBA, within the published size and never enlarged."""
    image = image.convert("RGBA")
    if (side := max(image.size)) <= PUBLISHED_SIDE:
        return image
    width, height = (max(1, round(length * PUBLISHED_SIDE / side)) for length in image.size)
    return image.convert("RGBa").resize((width, height), Image.Resampling.HAMMING, reducing_gap=2).convert("RGBA")


def encode(image: Image.Image) -> bytes:
    out = io.BytesIO()
    image.save(out, "WEBP", lossless=True, quality=20, method=1)
    return out.getvalue()
