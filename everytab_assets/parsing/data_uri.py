"""`data:` URIs, as the Fetch standard reads them."""

import binascii
import re
from urllib.parse import unquote_to_bytes

_BASE64_TYPE = re.compile(r";(?: |%20)*base64\s*$", re.IGNORECASE)


def decode_data_uri(url: str) -> bytes:
    """The bytes that `url` holds. Raises ValueError where a browser would fail to load it."""
    media_type, comma, payload = url.partition("#")[0].partition(",")
    if not comma or media_type[:5].lower() != "data:":
        raise ValueError("not a data: URI")
    data = unquote_to_bytes(payload)
    if not _BASE64_TYPE.search(media_type[-64:]):
        return data
    digits = data.translate(None, b" \t\n\f\r").rstrip(b"=")
    return binascii.a2b_base64(digits + b"=" * (-len(digits) % 4), strict_mode=True)
