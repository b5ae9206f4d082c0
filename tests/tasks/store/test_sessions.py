def test_a_session_is_open_until_it_is_ended_or_runs_out(desk):
    sessions = desk.store.sessions
    kept, ended, expired = sessions.start(600), sessions.start(600), sessions.start(-1)

    sessions.end(ended)

    found = [sessions.is_open(secret) for secret in (kept, ended, expired, "", "\0\ud800")]
    assert found == [True, False, False, False, False]
    assert kept not in str(desk.sql("SELECT * FROM sessions"))
