"""`labelscore up` on its default database and its embedded broker, and ways to harm it."""

import signal
from contextlib import suppress

import psutil
from redis import RedisError

from labelscore.errors import OutageError
from schemas.settings import Settings
from tests.faults.service import Service, processes
from tests.support.waiting import wait_until
from worker.queue.broker import connect


class Up(Service):
    def __init__(self, labelscore, gates):
        super().__init__(labelscore, f"sqlite:///{Settings().home / 'labelscore.db'}", gates)

    @property
    def redis(self):
        """A client of the broker, whose address changes at each start."""
        return connect(Settings())

    @property
    def process(self):
        return self.workers[0]

    def start(self, *arguments, **options):
        self._arguments = arguments
        super().start(workers=1, **options)

    def wait_until_ready(self):
        super().wait_until_ready()
        wait_until(self._broker_answers)

    def _broker_answers(self):
        with suppress(OutageError, RedisError), self.redis as redis:
            return redis.ping()

    def _start_worker(self):
        arguments = ["up", "--concurrency", self._concurrency, *self._arguments]
        return self._labelscore.start(*arguments, env=self._environment)

    def kill_everything(self):
        """All its processes are frozen first, so that none sees another end."""
        self.process.signal_all(signal.SIGSTOP)
        self.process.kill_all()

    def kill_supervisor(self):
        self.process.kill()
        self.process.wait()
        wait_until(lambda: not self.process.family())

    def close_terminal(self):
        self.process.send_signal(signal.SIGHUP)
        assert self.process.wait(60) == 0

    def kill_role(self, role):
        victim = wait_until(lambda: processes(self.process, role))[0]
        with suppress(psutil.NoSuchProcess):
            victim.kill()
        wait_until(lambda: not victim.is_running())

    def start_again(self):
        """Start it if it has ended, and wait until it is ready."""
        if self.process.poll() is not None:
            self.replace(self.process)
        self.wait_until_ready()
