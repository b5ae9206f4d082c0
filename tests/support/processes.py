"""The `labelscore` command as a real process."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import uuid

import psutil

from tests.support.waiting import wait_until

COMMAND = [sys.executable, "-P", "-m", "worker"]

# Children inherit this variable, so they can be found after their parent is gone.
_MARK = "STARTED_BY_TEST"


class Labelscore:
    """Runs the command in a folder, with the test's environment plus `env`."""

    def __init__(self, folder, logs):
        self.folder = folder
        self._logs = logs
        self._started = []

    def __call__(self, *arguments, status=0, env=None, input=None, timeout=120):
        """Run to the end. The exit status must be `status`, unless that is None."""
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            cwd=self.folder,
            env=_environment(env),
            input=input,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert "Traceback (most recent call last)" not in done.stderr, done.stderr
        assert status in (None, done.returncode), f"{done.returncode}\n{done.stdout}{done.stderr}"
        return done

    def json(self, *arguments, **options):
        """Run with `--format json` and parse the output."""
        return json.loads(self(*arguments, "--format", "json", **options).stdout)

    def start(self, *arguments, env=None):
        """Run in the background, at most until the test ends."""
        log = self._logs / f"{len(self._started)}-{arguments[0]}.log"
        self._started.append(Background(arguments, self.folder, env, log))
        return self._started[-1]

    def close(self):
        for process in self._started:
            process.kill_all()
            # pytest shows this if the test failed.
            print(f"--- {process.log.name}\n{process.output()[-8000:]}")


class Background(subprocess.Popen):
    def __init__(self, arguments, folder, env, log):
        self.log = log
        self._mark = uuid.uuid4().hex
        with log.open("wb") as output:
            super().__init__(
                [*COMMAND, *map(str, arguments)],
                cwd=folder,
                env=_environment(env) | {_MARK: self._mark},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def output(self):
        """Standard output and error so far."""
        return self.log.read_text(errors="replace")

    def wait_for_output(self, text, timeout=60):
        def printed():
            running = self.poll() is None
            found = text in self.output()
            assert found or running, f"It exited without printing {text!r}:\n{self.output()}"
            return found

        wait_until(printed, timeout, what=text)

    def stop(self, timeout=60):
        """Send SIGTERM and return the exit status."""
        self.terminate()
        return self.wait(timeout)

    def family(self):
        """This process and all that it started, orphans included, as far as they still run."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get(_MARK) == self._mark:
                    found.append(process)
        return found

    def signal_all(self, number):
        for process in self.family():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    def kill_all(self):
        self.kill()
        self.wait()
        wait_until(lambda: self.signal_all(signal.SIGKILL) or not self.family())


def start_up(labelscore, *arguments, **options):
    """Start `labelscore up` with one slot, and wait until it is ready."""
    up = labelscore.start("up", "--concurrency", 1, *arguments, **options)
    up.wait_for_output("labelscore is ready")
    return up


def _environment(extra):
    return os.environ | {name: str(value) for name, value in (extra or {}).items()}
