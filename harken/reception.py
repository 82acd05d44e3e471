"""Receives requests and sends responses on an event loop, so that a slow connection holds none of Django's threads.

It joins Granian's own interface, RSGI, to WSGI. The adapters in libraries either read in the thread or run one thread.
"""

import asyncio
import re
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.core.exceptions import BadRequest
from granian.rsgi import HTTPProtocol, ProtocolClosed, ProtocolError, Scope  # type: ignore[attr-defined]

from harken.middleware import LARGEST_FORM

# Participants' pages have threads of their own. They wait for nothing slow, so more only fight over Python's lock.
THREADS = {"pages": 3, "other": 5, "uploads": 2}
_PAGE = re.compile(r"/s/[^/]+/p/")
SILENT_SECONDS = 60  # after which a request that has stalled is given up
CHUNK = 2**17  # bytes; a larger body waits on disk

Headers = list[tuple[str, str]]


class _Body:
    """Django would take a body that stops short, as when a phone loses its connection, for the whole form."""

    def __init__(self, protocol: HTTPProtocol, length: int, file: IO[bytes]) -> None:
        self._protocol, self._length, self._file = protocol, length, file
        self._loop, self._received = asyncio.get_running_loop(), None if length else 0

    async def receive(self) -> None:
        with suppress(TimeoutError, ProtocolClosed, ProtocolError):
            async with asyncio.timeout(SILENT_SECONDS) as silence:
                async for chunk in self._protocol:
                    self._file.write(chunk)
                    silence.reschedule(self._loop.time() + SILENT_SECONDS)
        self._received = self._file.tell()
        self._file.seek(0)

    def read(self, size: int = -1) -> bytes:
        return self._whole().read(size)

    def readline(self, size: int = -1) -> bytes:
        return self._whole().readline(size)

    def _whole(self) -> IO[bytes]:
        if self._received is None:
            asyncio.run_coroutine_threadsafe(self.receive(), self._loop).result()
        if self._received != self._length:
            raise BadRequest("The request stopped before its end.")
        return self._file


class Reception:
    def __init__(self, application: Callable[..., Any]) -> None:
        self._application = application
        self._threads = {kind: ThreadPoolExecutor(count) for kind, count in THREADS.items()}

    async def __rsgi__(self, scope: Scope, protocol: HTTPProtocol) -> None:
        environ = _environ(scope)
        length = int(environ.get("CONTENT_LENGTH", 0))
        with SpooledTemporaryFile(CHUNK) as received, SpooledTemporaryFile(CHUNK) as content:
            environ["wsgi.input"] = body = _Body(protocol, length, received)
            # An upload is not received until Django has seen who sends it, so uploads have threads of their own.
            if 0 < length <= LARGEST_FORM:
                await body.receive()
            kind = "uploads" if length > LARGEST_FORM else "pages" if _PAGE.match(scope.path) else "other"
            status, headers = await asyncio.wrap_future(self._threads[kind].submit(self._respond, environ, content))
            with suppress(ProtocolClosed, ProtocolError):  # they have gone
                await _send(protocol, status, headers, content)

    def _respond(self, environ: dict[str, Any], content: IO[bytes]) -> tuple[int, Headers]:
        started: list[tuple[int, Headers]] = []
        response = self._application(environ, lambda status, headers: started.append((int(status[:3]), headers)))
        with closing(response):
            for chunk in response:
                content.write(chunk)
        return started[0]


async def _send(protocol: HTTPProtocol, status: int, headers: Headers, content: IO[bytes]) -> None:
    size = content.tell()
    content.seek(0)
    if size <= CHUNK:
        protocol.response_bytes(status, headers, content.read())
        return
    stream = protocol.response_stream(status, headers)
    while chunk := content.read(CHUNK):
        await stream.send_bytes(chunk)


def _environ(scope: Scope) -> dict[str, Any]:
    name, _, port = scope.server.rpartition(":")
    environ: dict[str, Any] = {}
    for header, value in scope.headers.items():
        if "_" not in header:  # or X_Forwarded_For could pass for the proxy's X-Forwarded-For
            key = ("" if header in ("content-type", "content-length") else "HTTP_") + header.upper().replace("-", "_")
            is_repeated = key in environ and key != "CONTENT_LENGTH"
            environ[key] = environ[key] + ("; " if header == "cookie" else ",") + value if is_repeated else value
    if scope.authority:
        environ.setdefault("HTTP_HOST", scope.authority)
    return environ | {
        "REQUEST_METHOD": scope.method,
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string.encode().decode("latin-1"),
        "SERVER_NAME": name,
        "SERVER_PORT": port,
        "SERVER_PROTOCOL": f"HTTP/{scope.http_version}",
        "REMOTE_ADDR": scope.client.rpartition(":")[0].strip("[]"),
        "wsgi.url_scheme": scope.scheme,
        "wsgi.errors": sys.stderr,
    }
