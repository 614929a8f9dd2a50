"""How an icon looks on a tab: whether there is anything to see, and against which colour."""

from PIL import Image, ImageChops

_LEAST_SIDE = 2
_FAINTEST_ALPHA = 16
_NEARLY_WHITE = 250
# A pixel stands out from a dark tab when its brightest channel is above this, and from a light one when its luma is
# below that. Pure red or blue is dark by luma, yet easy to see on dark grey.
_BRIGHT_ON_DARK = 100
_DARK_ON_LIGHT = 215
_LEAST_SHARE_SEEN = 0.08


def is_blank(image: Image.Image) -> bool:
    """For an RGBA image: a spacer pixel, nothing visible, or a plain white sheet."""
    darkest_red, darkest_green, darkest_blue, alphas = image.getextrema()
    if max(image.size) < _LEAST_SIDE or alphas[1] < _FAINTEST_ALPHA:
        return True
    return min(darkest_red[0], darkest_green[0], darkest_blue[0], alphas[0]) >= _NEARLY_WHITE


def tone_of(image: Image.Image) -> str | None:
    """`dark` or `light` if next to nothing of an RGBA image stands out from a tab of that colour."""
    red, green, blue, alpha = image.split()
    visible = alpha.point(_UPPER_HALF)
    brightest = ImageChops.lighter(ImageChops.lighter(red, green), blue).histogram(visible)
    least_seen = sum(brightest) * _LEAST_SHARE_SEEN
    if sum(brightest[_BRIGHT_ON_DARK:]) < least_seen:
        return "dark"
    return "light" if sum(image.convert("L").histogram(visible)[:_DARK_ON_LIGHT]) < least_seen else None


_UPPER_HALF = [0] * 64 + [255] * 192
