"""Names for streams that can go into a log: a password can be anywhere but in the host's name."""

from __future__ import annotations

import re

# A path keeps only one of the two slashes.
_URL = re.compile(r"([A-Za-z][\w+.-]+)://?(.*)", re.DOTALL)
_HOST = re.compile(r"([\w.-]+|\[[\da-fA-F:.]+\])(:\d+)?(?=[/?#]|$)")


def is_url(text: str) -> bool:
    return bool(_URL.fullmatch(text.strip()))


def public_name(url: str) -> str:
    """Scheme, host and port. Where an "@" leaves the host in doubt, only the scheme."""
    parts = _URL.fullmatch(url.strip())
    assert parts
    scheme, rest = parts.groups()
    login, _, after_login = rest.rpartition("@")
    # The "@" may be part of a password in the path, and what follows it no host at all.
    in_doubt = bool(re.search(r"[/?#]", login) and (_HOST.match(login) or "=" in login))
    host = None if in_doubt else _HOST.match(after_login)
    return f"{scheme}://{host[0] if host else '***'}"


def may_hold_a_password(source: str) -> bool:
    return bool(re.search(r"://.*[@=]|(pw|pass\w*|key|token|secret)\s*=", source, re.IGNORECASE))
