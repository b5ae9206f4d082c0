import pytest

from labelscore.errors import InputError, OutageError
from schemas.settings import Settings
from worker.queue.address import claim_address, joining
from worker.queue.broker import connect, redis_url


def test_the_address_is_loopback_has_a_password_and_is_for_its_owner_only(home):
    with claim_address(Settings()):
        client = connect(Settings()).get_connection_kwargs()

    assert client["host"] == "127.0.0.1"
    assert len(client["password"]) >= 32
    assert (home / "broker" / "address").stat().st_mode & 0o077 == 0


def test_an_address_that_nobody_holds_is_not_trusted(home):
    with claim_address(Settings()):
        address = redis_url(Settings())
    (home / "broker" / "address").write_text(address)

    with pytest.raises(OutageError, match="labelscore up"):
        redis_url(Settings())


def test_a_second_claim_is_refused_and_leaves_the_first_as_it_was():
    with claim_address(Settings()):
        address = redis_url(Settings())
        with pytest.raises(InputError, match="already running"), claim_address(Settings()):
            pass
        assert redis_url(Settings()) == address


def test_a_command_that_joins_takes_the_source_root_unless_it_has_its_own(tmp_path):
    with claim_address(Settings(source_root=tmp_path)):
        assert joining(Settings()).source_root == tmp_path
        assert joining(Settings(source_root=tmp_path / "own")).source_root == tmp_path / "own"


@pytest.mark.parametrize("url", ["localhost:6379", "http://secret@host", "redis://secret@host:x"])
def test_a_wrong_url_is_explained_without_being_shown(url):
    with pytest.raises(InputError, match="LABELSCORE_REDIS_URL") as raised:
        connect(Settings(redis_url=url))
    assert "secret" not in str(raised.value)
