import json
import os
import subprocess
import sys
from textwrap import dedent

import pytest

from worker.runtime.redaction import Redactor

START = """
import logging, structlog
from schemas.settings import Settings
from worker.runtime.startup import start_monitoring
start_monitoring(Settings())
log = structlog.get_logger()
"""


def logged(program, **settings):
    """Logging is global, so each program has a process to itself."""
    variables = {f"LABELSCORE_{name.upper()}": value for name, value in settings.items()}
    done = subprocess.run(
        [sys.executable, "-c", START + dedent(program)],
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert done.stdout == ""
    return done.stderr


def lines(program, **settings):
    return [json.loads(line) for line in logged(program, **settings).splitlines()]


def test_own_and_library_lines_are_json_and_carry_the_bound_ids():
    own, library, after = lines("""
        with structlog.contextvars.bound_contextvars(job_id=7, project_id="p1"):
            log.info("attempt ended", seconds=0.5)
            logging.getLogger("kombu").warning("lost %s", "connection")
        log.warning("idle")
        log.debug("not at this level")
        logging.getLogger("celery.app.trace").info("a line for each task")
    """)

    assert (own["event"], own["level"], own["seconds"]) == ("attempt ended", "info", 0.5)
    assert (library["event"], library["logger"]) == ("lost connection", "kombu")
    assert {(line["job_id"], line["project_id"]) for line in (own, library)} == {(7, "p1")}
    assert "job_id" not in after


@pytest.mark.parametrize("log_format", ["json", "text"])
def test_no_secret_is_written_wherever_in_a_line_it_is(log_format):
    program = """
        import os, threading, warnings
        token, redis = os.environ["LABELSCORE_API_TOKEN"], os.environ["LABELSCORE_REDIS_URL"]
        other = os.environ["LABELSCORE_DATASAUR_CLIENT_SECRET"]
        link = "https://files.example.org/a.zip?signature=" + "PLAN" + "TED"
        log.info(token, nested={"list": [redis]}, error=ValueError(other))
        logging.getLogger("celery").error("Cannot connect to %s", redis)
        logging.getLogger("httpx").info("GET %s", link)
        warnings.warn(link)
        def fail(): raise RuntimeError(link)
        thread = threading.Thread(target=fail); thread.start(); thread.join()
        raise KeyError(token)
    """
    output = logged(
        program,
        log_format=log_format,
        log_level="debug",
        api_token='PLANTED"é',
        redis_url="redis://:PLANTED/2@127.0.0.1:1/0",
        datasaur_client_secret="PLANTED-3\n",
    )

    assert "PLANTED" not in output
    assert "RuntimeError: https://files.example.org/a.zip?***" in output
    assert "KeyError" in output


def test_an_uncaught_error_is_one_json_line_with_its_traceback():
    [line] = lines("1 / 0")

    assert line["event"] == "unexpected error"
    assert line["exception"].endswith("ZeroDivisionError: division by zero")


def test_text_logs_show_escape_codes_instead_of_sending_them():
    output = logged(r"log.info('a\x1b[2J', project_id='b\x9b\ud800')", log_format="text")

    assert r"a\x1b[2J" in output
    assert not {"\x1b", "\x9b"} & set(output)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("postgresql://ada:p@ss@db/x failed", "postgresql://***@db/x failed"),
        ('"GET /api/jobs?token=abc HTTP/1.1" 200', '"GET /api/jobs?*** HTTP/1.1" 200'),
        ("'https://host?sig=1&b=2': 404", "'https://host?***': 404"),
        ("Did you mean 'a/b'? Ask labeler-1@example.org", None),
        ("a short secret such as abc stays", None),
    ],
)
def test_redaction_takes_credentials_and_queries_and_leaves_prose(text, shown):
    assert Redactor(["abc"])(text) == (shown or text)
