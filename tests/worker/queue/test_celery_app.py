import ssl

import pytest

from labelscore.errors import OutageError
from worker.queue.broker import queue_depth
from worker.queue.celery_app import celery_app, send_tasks


def test_tasks_can_be_sent_again_once_redis_is_back(redis_server):
    send_tasks(redis_server.url, 2)
    redis_server.stop()
    with pytest.raises(OutageError):
        send_tasks(redis_server.url, 1)
    redis_server.start()

    send_tasks(redis_server.url, 1)

    assert queue_depth(redis_server.client).tasks == 3


def test_a_redis_url_means_the_same_to_celery():
    def connection(url):
        return celery_app(url).connection_for_write()

    assert connection("rediss://host/1").ssl["ssl_cert_reqs"] == ssl.CERT_REQUIRED
    assert connection("redis://host?db=3").virtual_host == "3"
