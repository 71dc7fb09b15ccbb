"""Proxy and certificate settings that keep a web client from working."""

import os
import socket
import sys
from contextlib import contextmanager

import pytest

from attrstudio.base.errors import AttrstudioError

FAULTS = {
    "socks": ("ALL_PROXY", "socks5://me:secret@{deaf}", "ALL_PROXY names a SOCKS proxy"),
    "unknown scheme": ("ALL_PROXY", "socks://me:secret@{deaf}", "address in ALL_PROXY"),
    "bad port": ("HTTP_PROXY", "http://me:secret@127.0.0.1:port", "address in HTTP_PROXY"),
    "dead proxy": ("HTTP_PROXY", "http://me:secret@{deaf}", "the proxy in HTTP_PROXY"),
    "missing file": ("SSL_CERT_FILE", "{folder}/gone.pem", "SSL_CERT_FILE names a file"),
    "other file": ("SSL_CERT_FILE", "{here}", "SSL_CERT_FILE names a file"),
    "folder": ("SSL_CERT_FILE", "{folder}", "SSL_CERT_FILE names a file"),
}


@contextmanager
def faulty_environment(monkeypatch, folder, fault):
    """Expects an error that names the fault, and keeps the proxy's password to itself."""
    for name in [name for name in os.environ if name.upper().endswith("_PROXY") or name.startswith("SSL_")]:
        monkeypatch.delenv(name)
    monkeypatch.setitem(sys.modules, "socksio", None)
    name, value, message = FAULTS[fault]
    with socket.socket() as deaf, pytest.raises(AttrstudioError, match=message) as raised:
        deaf.bind(("127.0.0.1", 0))  # held, so that nothing else can answer there
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setenv(name, value.format(deaf=address, folder=folder, here=__file__))
        yield
    assert "secret" not in str(raised.value)
