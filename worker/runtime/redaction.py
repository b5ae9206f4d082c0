"""Keeping credentials out of text that leaves the process."""

import os
import re
from collections.abc import Iterable
from typing import Self

from pydantic import SecretStr

from labelscore.environment import PREFIX
from schemas.settings import Settings

HIDDEN = "***"

_SECRET_VARIABLE = re.compile(rf"({PREFIX}|AWS_)\w*(TOKEN|SECRET|PASSWORD|KEY)", re.IGNORECASE)
# Hiding a shorter one would garble ordinary words, and so give it away.
_SHORTEST_SECRET = 6
_URL_CREDENTIALS = re.compile(r"(?<=://)[^\s/]*@")
# The query of a URL, or of a request's path, may hold a presigned link's signature.
_QUERY = re.compile(r"""(/[^\s/?"']*\?)[^\s"']+""")


class Redactor:
    """Replaces known secrets, and the credentials and query of any URL, in a text."""

    def __init__(self, secrets: Iterable[str]) -> None:
        hideable = (secret for secret in secrets if len(secret) >= _SHORTEST_SECRET)
        # The longest go first, since one may hold another.
        self._secrets = sorted(hideable, key=len, reverse=True)

    @classmethod
    def of(cls, settings: Settings) -> Self:
        """A redactor for these settings' secrets, and for the sources' in the environment."""
        own = [value.get_secret_value() for _, value in settings if isinstance(value, SecretStr)]
        others = [value for name, value in os.environ.items() if _SECRET_VARIABLE.match(name)]
        return cls(secret.strip() for secret in own + others)

    def __call__(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, HIDDEN)
        text = _URL_CREDENTIALS.sub(f"{HIDDEN}@", text)
        return _QUERY.sub(rf"\1{HIDDEN}", text)
