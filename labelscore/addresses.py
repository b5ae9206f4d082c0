"""A source's address: a path, or `scheme://...`. A link's query may be its credential."""

import re

_QUOTE_LENGTH = 300
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*)://", re.IGNORECASE)
_USER = re.compile(r"(?<=://)[^/]*@")
# This also finds a link whose slashes JSON has escaped.
_LINK = re.compile(
    r"""(https?:(?:\\?/){2}) (?:[^\s/"]*@)? ([^\s?#"]*) (?:[?#](?:[^\s"\\]|\\.)*+)?""",
    re.IGNORECASE | re.VERBOSE,
)


def scheme_of(address: str) -> str | None:
    """The scheme of an address in lower case, or None for a path."""
    return found[1].lower() if (found := _SCHEME.match(address.lstrip())) else None


def shown_address(address: str) -> str:
    """An address that is safe to show: a link loses its user, password, query and fragment."""
    if scheme_of(address) is None:
        return address
    return re.split(r"[?#]", _USER.sub("", address.strip()), maxsplit=1)[0]


def quote_address(address: object) -> str:
    """Show an address in a message. It gets more room than other values do."""
    return repr(shown_address(str(address))[:_QUOTE_LENGTH])


def without_link_secrets(text: str) -> str:
    """Any text, such as an event that could not be parsed, with each link in it made safe."""
    return _LINK.sub(r"\1\2", text)
