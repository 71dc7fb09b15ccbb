import ssl

from attrstudio.base.connection import why_no_connection


def test_an_untrusted_certificate_is_not_blamed_on_the_network(monkeypatch):
    error = RuntimeError()
    error.__context__ = ssl.SSLCertVerificationError()
    monkeypatch.delenv("SSL_CERT_DIR", raising=False)
    monkeypatch.setenv("SSL_CERT_FILE", "old.pem")
    assert "not trusted by those in SSL_CERT_FILE" in why_no_connection(error)
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "If your network has its own" in why_no_connection(error)
