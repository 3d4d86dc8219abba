"""A private certificate authority."""

import datetime
import ipaddress
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID

LIFETIME = datetime.timedelta(days=365)


@dataclass(frozen=True)
class Identity:
    """Paths of PEM files: a certificate, its PKCS#8 key, and the two in one."""

    cert: Path
    key: Path
    bundle: Path


class Authority:
    def __init__(self, directory: Path, name: str = "lab-ca") -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self._directory = directory
        self._serial = itertools.count()
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = _subject(name)
        self.cert = directory / f"{name}.crt"
        is_ca = x509.BasicConstraints(ca=True, path_length=None)
        signs = x509.KeyUsage(
            digital_signature=True,
            key_cert_sign=True,
            crl_sign=True,
            content_commitment=False,
            key_encipherment=False,
            data_encipherment=False,
            key_agreement=False,
            encipher_only=False,
            decipher_only=False,
        )
        self.cert.write_bytes(self._sign(self._name, self._key, [is_ca, signs]))

    def issue(
        self,
        name: str,
        hosts: Sequence[str] = (),
        *,
        password: str | None = None,
    ) -> Identity:
        """Certifies CN=`name`: a client, or with `hosts` a server."""
        key = ec.generate_private_key(ec.SECP256R1())
        names = [x509.SubjectAlternativeName(map(_host, hosts))] if hosts else []
        cert_pem = self._sign(_subject(name), key, names)
        key_pem = key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.BestAvailableEncryption(password.encode())
            if password
            else serialization.NoEncryption(),
        )
        stem = f"{self.cert.stem}-{next(self._serial)}"
        identity = Identity(*(self._directory / f"{stem}.{end}" for end in ("crt", "key", "pem")))
        identity.cert.write_bytes(cert_pem)
        identity.key.write_bytes(key_pem)
        identity.bundle.write_bytes(key_pem + cert_pem)
        return identity

    def _sign(
        self,
        subject: x509.Name,
        key: ec.EllipticCurvePrivateKey,
        extensions: Sequence[x509.ExtensionType],
    ) -> bytes:
        now = datetime.datetime.now(datetime.UTC)
        builder = x509.CertificateBuilder(
            issuer_name=self._name,
            subject_name=subject,
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - datetime.timedelta(hours=1),
            not_valid_after=now + LIFETIME,
        )
        # Strict verifiers, such as Python's, refuse a chain without these.
        identifiers = [
            x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()),
        ]
        for extension in [*extensions, *identifiers]:
            critical = isinstance(extension, x509.BasicConstraints | x509.KeyUsage)
            builder = builder.add_extension(extension, critical)
        return builder.sign(self._key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


def _subject(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])


def _host(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)
