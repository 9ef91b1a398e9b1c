"""Start the app. Its address is known, and accepts connections, before the heavy libraries have loaded."""

import secrets
import socket
import threading
from dataclasses import dataclass, field
from pathlib import Path

from ledgertrace.errors import InputError

HOST = "127.0.0.1"
DEFAULT_HOME = Path("~/ledgertrace")

_LAST_PORT = 65_535
_SECONDS_TO_FINISH = 3


@dataclass(frozen=True)
class Listener:
    """A port on this machine alone, and the key that a browser must show there."""

    socket: socket.socket
    key: str = field(default_factory=lambda: secrets.token_urlsafe(24), repr=False)

    @property
    def port(self) -> int:
        """The port that was asked for, or that the system chose."""
        return int(self.socket.getsockname()[1])

    @property
    def address(self) -> str:
        """The address to open, with its key."""
        return f"http://{HOST}:{self.port}/?key={self.key}"


def listen(port: int) -> Listener:
    """Take a port, or with 0 any that is free."""
    if not 0 <= port <= _LAST_PORT:
        raise InputError(f"port cannot be {port}. Choose one from 1024 to {_LAST_PORT}, or leave it out.")
    try:
        return Listener(socket.create_server((HOST, port)))
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise InputError(f"Port {port} cannot be used: {reason}. Choose another, or leave it out.") from None


def home_folder(given: Path | None) -> Path:
    """Make sure of the folder to serve: an engagement, or a folder that holds engagements."""
    if given is None:
        (folder := DEFAULT_HOME.expanduser()).mkdir(0o700, exist_ok=True)
        return folder.resolve()
    if given.exists() and not given.is_dir():
        raise InputError(f"{given} is a file. Name a folder, and add the file in the app.")
    given.mkdir(parents=True, exist_ok=True)
    return given.resolve()


def open_browser(listener: Listener) -> None:
    """Show the app in the user's browser. Some browsers do not return until they are closed."""
    import webbrowser

    threading.Thread(target=webbrowser.open, args=(listener.address,), daemon=True).start()


def serve(listener: Listener, folder: Path) -> None:
    """Answer requests until Ctrl-C."""
    import uvicorn

    from ledgertrace.app.server import create_app

    app = create_app(folder, listener.key, listener.port)
    # Addresses hold the key and the client's names, so none is logged.
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    uvicorn.Server(config).run([listener.socket])
