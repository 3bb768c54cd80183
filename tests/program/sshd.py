#!/usr/bin/env python3
"""A real OpenSSH server on loopback, with a user, a home folder and keys of its own.

    sshd.py FOLDER WARPSIGHT    serves until its input ends, and prints the folder of its `ssh`

The host `gpu1` is the server, `inner` is the same through a jump host, and `down` is a closed port.
"""

import contextlib
import os
import shlex
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def configure(folder: Path, port: int, closed_port: int) -> None:
    for key in ("host_key", "user_key"):
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / key], check=True)
    ids = f"{os.getuid()}:{os.getgid()}"
    (folder / "passwd").write_text(
        f"tester:x:{ids}::{folder}/home:/bin/sh\nsshd:x:65533:65533::/:/bin/false\n"
    )
    (folder / "group").write_text(f"tester:x:{os.getgid()}:\n")
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host_key\nPidFile none\n"
        f"AuthorizedKeysFile {folder}/user_key.pub\nStrictModes no\nUsePAM no\n"
        "PasswordAuthentication no\nKbdInteractiveAuthentication no\nLogLevel VERBOSE\n"
        f"SetEnv TMPDIR={folder}/tmp\n"
    )
    (folder / "known_hosts").write_text("server " + (folder / "host_key.pub").read_text())
    (folder / "ssh_config").write_text(
        f"Host down\n Port {closed_port}\nHost inner\n ProxyJump gpu1\n"
        f"Host *\n HostName 127.0.0.1\n Port {port}\n User tester\n HostKeyAlias server\n"
        f" IdentityFile {folder}/user_key\n IdentitiesOnly yes\n BatchMode yes\n"
        f" UserKnownHostsFile {folder}/known_hosts\n"
    )
    # ssh finds ~/.ssh/config by the user's entry in /etc/passwd, whatever HOME is.
    words = shlex.join([shutil.which("ssh") or "ssh", "-F", str(folder / "ssh_config")])
    (folder / "bin" / "ssh").write_text(f'#!/bin/sh\nexec {words} "$@"\n')
    (folder / "bin" / "ssh").chmod(0o755)


@contextlib.contextmanager
def serving(folder: Path, warpsight: Path) -> Iterator[None]:
    """Put folder/bin first on the PATH to reach it. Its log is folder/log."""
    for name in ("bin", "tmp", "home/.local/bin"):
        (folder / name).mkdir(parents=True)
    (folder / "home/.local/bin/warpsight").symlink_to(warpsight)
    sshd = Path(subprocess.check_output([ROOT / "scripts" / "sshd"], text=True).strip())
    # Since OpenSSH 9.8 the server is several programs.
    parts = {"SshdSessionPath": "sshd-session", "SshdAuthPath": "sshd-auth"}
    paths = {option: sshd.parents[1] / "lib/openssh" / name for option, name in parts.items()}
    options = [f"-o{option}={path}" for option, path in paths.items() if path.exists()]
    if os.getuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    with socket.socket() as closed, (folder / "log").open("w") as log:
        closed.bind(("127.0.0.1", 0))
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            port = free.getsockname()[1]
        configure(folder, port, closed.getsockname()[1])
        users = {
            "LD_PRELOAD": "libnss_wrapper.so",
            "NSS_WRAPPER_PASSWD": str(folder / "passwd"),
            "NSS_WRAPPER_GROUP": str(folder / "group"),
        }
        command = [sshd, "-De", "-f", folder / "sshd_config", *options]
        with subprocess.Popen(command, env=users, stdin=subprocess.DEVNULL, stderr=log) as server:
            try:
                while "Server listening" not in (folder / "log").read_text():
                    if server.poll() is not None:
                        raise RuntimeError((folder / "log").read_text())
                    time.sleep(0.02)
                yield
            finally:
                server.terminate()


if __name__ == "__main__":
    with serving(Path(sys.argv[1]), Path(sys.argv[2]).resolve()):
        print(Path(sys.argv[1], "bin"), flush=True)
        sys.stdin.read()
