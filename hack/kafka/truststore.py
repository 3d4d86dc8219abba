"""Writes the system's CA certificates as a Java trust store: truststore.py OUTPUT PASSWORD.

Conda's JDK trusts only its own list, which lacks the CA of a company proxy.
"""

import os
import ssl
import sys
import warnings
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.serialization import BestAvailableEncryption, pkcs12

BUNDLES = [
    os.environ.get("SSL_CERT_FILE"),
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    ssl.get_default_verify_paths().openssl_cafile,
]


def main(output: str, password: str) -> None:
    warnings.simplefilter("ignore")  # some old roots have a serial number of zero
    bundle = next(Path(path) for path in BUNDLES if path and Path(path).is_file())
    certificates = [
        pkcs12.PKCS12Certificate(certificate, f"ca{number}".encode())
        for number, certificate in enumerate(x509.load_pem_x509_certificates(bundle.read_bytes()))
    ]
    encryption = BestAvailableEncryption(password.encode())
    Path(output).write_bytes(pkcs12.serialize_java_truststore(certificates, encryption))


if __name__ == "__main__":
    main(*sys.argv[1:])
