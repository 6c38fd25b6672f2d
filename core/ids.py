"""Ids and slugs."""

import hashlib
import os
import re
import unicodedata


def digest(*parts: str, length: int = 16) -> str:
    """An id that the same parts always give again."""
    return hashlib.sha256("\0".join(parts).encode("utf-8", "surrogatepass")).hexdigest()[:length]


def fresh_id(length: int = 16) -> str:
    return os.urandom(length // 2).hex()


def slugify(text: str, limit: int = 48) -> str:
    """Lower-case ASCII words and hyphens, cut at a word. Safe as a file name, and valid as a skill's name."""
    plain = unicodedata.normalize("NFKD", text.replace("'", "")).encode("ascii", "ignore").decode()
    slug = "-".join(re.findall(r"[a-z0-9]+", plain.lower()))
    if len(slug) > limit:
        slug = slug[: limit + 1].rsplit("-", 1)[0][:limit]
    return slug or f"rule-{digest(text, length=8)}"
