"""A real S3 server, SeaweedFS, on loopback ports."""

import contextlib
import json
import subprocess
import urllib.request

from tests.rig.machine import free_port, require_tool, wait_until

_KEY, _SECRET = "test-key", "test-secret"
_PARTS = ("master", "volume", "filer", "s3")


@contextlib.contextmanager
def s3_server(folder, bucket):
    """Gives the variables with which a client reaches it. It has that one bucket."""
    rights = [f"{right}:{bucket}" for right in ("Read", "Write", "List")]
    user = {"credentials": [{"accessKey": _KEY, "secretKey": _SECRET}], "actions": rights}
    (folder / "s3.json").write_text(json.dumps({"identities": [{"name": "test", **user}]}))
    ports = {f"{part}.port{kind}": free_port() for part in _PARTS for kind in ("", ".grpc")}
    flags = {
        **ports,
        "ip": "127.0.0.1",
        "dir": folder,
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
        "master.peers": "none",
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 64,
        "volume.max": 64,
    }
    command = [require_tool("weed"), "server", "-s3", *(f"-{k}={v}" for k, v in flags.items())]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def answers(part, path, method):
        assert process.poll() is None, (folder / "log").read_text()
        url = f"http://127.0.0.1:{ports[f'{part}.port']}/{path}"
        with contextlib.suppress(OSError), opener.open(urllib.request.Request(url, method=method)):
            return True

    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process,
    ):
        try:
            wait_until(lambda: answers("s3", "healthz", "GET"))
            wait_until(lambda: answers("filer", f"buckets/{bucket}/", "POST"))
            yield {
                "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
                "AWS_ACCESS_KEY_ID": _KEY,
                "AWS_SECRET_ACCESS_KEY": _SECRET,
            }
        finally:
            process.kill()
