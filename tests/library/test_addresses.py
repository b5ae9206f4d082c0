import json

import pytest

from labelscore.addresses import shown_address, without_link_secrets

LINKS = [
    "https://example.org/a.zip?X-Amz-Signature=hush",
    "https://example.org/a.zip#hush",
    "https://me:hush@example.org/a.zip",
    "https://me@example.org:hush@example.org/a.zip?next=https://example.org/@hush",
    'https://example.org/a.zip?name="a"&sig=hush',
]


@pytest.mark.parametrize("link", [*LINKS, "https://example.org/a.zip?name=a b&sig=hush"])
def test_a_link_is_shown_without_its_secrets(link):
    assert shown_address(link) == "https://example.org/a.zip"


def test_a_path_is_shown_as_it_is():
    assert shown_address("who@what/why?.zip") == "who@what/why?.zip"


@pytest.mark.parametrize("slash", ["/", r"\/"])
@pytest.mark.parametrize("link", LINKS)
def test_links_in_json_lose_their_secrets_and_nothing_else(link, slash):
    text = json.dumps({"source": link, "id": "why?"}).replace("/", slash)

    shown = json.loads(without_link_secrets(text))

    assert shown == {"source": "https://example.org/a.zip", "id": "why?"}
