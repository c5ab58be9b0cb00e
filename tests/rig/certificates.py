"""A self-signed certificate, which is also the authority that clients must trust."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.rig.machine import require_tool


@dataclass(frozen=True)
class Certificate:
    cert: Path
    key: Path

    @property
    def flags(self):
        return ("--tls-cert", str(self.cert), "--tls-key", str(self.key))


def make_certificate(folder, names="DNS:localhost,IP:127.0.0.1", key="rsa:2048"):
    folder.mkdir(parents=True, exist_ok=True)
    made = Certificate(folder / "fullchain.pem", folder / "privkey.pem")
    request = f"req -x509 -newkey {key} -nodes -days 2 -subj /CN=thera-test -addext"
    files = ["-out", made.cert, "-keyout", made.key]
    command = [require_tool("openssl"), *request.split(), f"subjectAltName={names}", *files]
    subprocess.run(command, check=True, capture_output=True)
    return made
