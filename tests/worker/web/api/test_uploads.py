import socket
import sqlite3
from contextlib import closing

import pytest

TABLE = b"id,text,reviewer,ana,bo\n1,Hello,spam,spam,ham\n2,Bye,ham,ham,ham\n"


def upload(site, content=TABLE, name="mail.csv"):
    return site.client.post("/api/uploads", params={"name": name}, content=content)


def stored_uploads(site):
    with closing(sqlite3.connect(site.settings.home / "labelscore.db")) as database:
        return database.execute("SELECT count(*) FROM uploads").fetchone()[0]


@pytest.mark.parametrize("name", ["mail.csv", "../問い合わせ <b>.csv"])
def test_an_upload_is_scored_and_is_deleted_with_its_project(site, name):
    source = upload(site, name=name).json()["source"]

    site.send(type="project.completed", project_id="mail", source=source)
    site.work()

    assert site.get("/projects/mail/metrics", labeler="bo")["scores"]["accuracy"] == 0.5
    site.post("/projects/mail/delete")
    assert stored_uploads(site) == 0


@pytest.fixture
def small_limit(monkeypatch):
    monkeypatch.setenv("LABELSCORE_UPLOAD_BYTES", str(len(TABLE)))


def test_an_upload_past_the_limit_is_refused_whether_or_not_it_says_its_length(small_limit, site):
    for content in (TABLE + b"\n", iter([TABLE, b"\n"])):
        answer = upload(site, content)
        assert answer.status_code == 413
        assert "LABELSCORE_UPLOAD_BYTES" in answer.json()["detail"]

    assert stored_uploads(site) == 0
    assert upload(site).status_code == 201


def test_an_interrupted_upload_leaves_nothing(site, caplog):
    with socket.create_connection(("127.0.0.1", site.client.base_url.port)) as connection:
        head = b"POST /api/uploads?name=a.csv HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999"
        connection.sendall(head + b"\r\n\r\n" + TABLE)
        connection.shutdown(socket.SHUT_WR)
        connection.recv(1)

    assert upload(site).status_code == 201
    assert stored_uploads(site) == 1
    assert "ERROR" not in caplog.text


def test_a_form_or_an_empty_body_is_refused(site):
    form = site.client.post("/api/uploads?name=a.csv", files={"file": TABLE})

    assert "--data-binary" in form.json()["detail"]
    assert "is empty" in upload(site, b"").json()["detail"]
