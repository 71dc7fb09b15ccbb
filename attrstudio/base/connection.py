"""Say which setting of the environment keeps a web client from working.

Variables are named but never quoted, since a proxy's address may hold a password.
"""

import os
import ssl

_PROXIES = ("ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY")
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR")


def _in_use(variables: tuple[str, ...], prefix: str = "") -> str:
    return " or ".join(
        name
        for name, value in sorted(os.environ.items())
        if name.upper() in variables and value and value.lower().startswith(prefix)
    )


def why_no_client(error: Exception) -> str:
    """Sentences on an error from making an httpx client, which reads the environment and sends nothing."""
    if isinstance(error, OSError):
        # Python names the file only if it is the log of keys.
        if name := _in_use(("SSLKEYLOGFILE",) if error.filename else _CERTIFICATES):
            return f"{name} names a file that is missing or cannot be used. Correct or unset that variable."
        return f"The certificates cannot be read: {error.strerror}."
    if isinstance(error, ImportError):
        source = _in_use(_PROXIES, "socks") or "The system"
        return f"{source} names a SOCKS proxy, which needs one more package (pip install socksio)."
    source = _in_use((*_PROXIES, "NO_PROXY")) or "the system's settings"
    return f"A proxy's address in {source} cannot be used. It should look like http://HOST:PORT."


def why_no_connection(error: BaseException) -> str:
    """Sentences on an error from a request that got no reply."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    if cause and (names := _in_use(_CERTIFICATES)):
        return f"Its certificate is not trusted by those in {names}. Correct or unset that variable."
    if cause:
        return "Its certificate is not trusted. If your network has its own, name them in SSL_CERT_FILE."
    proxies = _in_use(_PROXIES)
    return f"Check the network connection{f', and the proxy in {proxies}' * bool(proxies)}."
