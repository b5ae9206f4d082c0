"""A TCP relay on loopback, which stands for a hosted service's address or its proxy."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit


class Relay:
    """Passes connections on to the loopback server of a URL. `url` is that URL through it."""

    def __init__(self, url):
        # Changing this sends new connections elsewhere, and leaves open ones where they are.
        self.target_port = urlsplit(url).port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = url.replace(f":{self.target_port}/", f":{self._listener.getsockname()[1]}/")
        self._hung = threading.Event()
        threading.Thread(target=self._accept, daemon=True).start()

    def hang(self):
        """Let every open connection take bytes and pass none on, for good. New ones work."""
        hung, self._hung = self._hung, threading.Event()
        hung.set()

    def close(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._relay, args=[client, self._hung], daemon=True).start()

    def _relay(self, client, hung):
        target = ("127.0.0.1", self.target_port)
        with suppress(OSError), client, socket.create_connection(target) as server:
            replies = threading.Thread(target=_copy, args=[server, client, hung], daemon=True)
            replies.start()
            _copy(client, server, hung)
            server.shutdown(socket.SHUT_RDWR)
            replies.join()


def _copy(source, destination, hung):
    with suppress(OSError):
        destination.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(65536):
            if not hung.is_set():
                destination.sendall(data)
    if not hung.is_set():
        with suppress(OSError):
            destination.shutdown(socket.SHUT_RDWR)
