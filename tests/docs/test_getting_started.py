"""Runs the commands and programs of docs/getting-started.md against `pombo dev`."""

import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from pombo_local.background import run_dev_in_background
from tests.support.manual import read_code_blocks
from tests.support.polling import wait_until

PAGE = "getting-started.md"
SHELL = ("bash", "-euc")


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def run_in_background(command, **options):
    # With `exec`, the signal reaches the program instead of its shell.
    with subprocess.Popen([*SHELL, f"exec env {command}"], **options) as process:
        try:
            yield
        finally:
            process.terminate()


def test_tutorial_delivers_a_verified_event_of_a_new_type_once(tmp_path):
    receiver_port = find_free_port()
    _install, start_server, exports, push, register, start_receiver, publish, inspect = read_code_blocks(PAGE, "sh")
    receiver_program, publisher_program = read_code_blocks(PAGE, "python")
    (catalogue,) = read_code_blocks(PAGE, "toml")
    (expected_output,) = read_code_blocks(PAGE, "text")
    (tmp_path / "events.toml").write_text(catalogue)
    (tmp_path / "receiver.py").write_text(receiver_program.replace("9000", str(receiver_port)))
    (tmp_path / "publish.py").write_text(publisher_program)
    receiver_log = tmp_path / "receiver.log"
    search_path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = {"cwd": tmp_path, "env": os.environ | {"PATH": search_path}, "stdin": subprocess.DEVNULL}

    # `running_dev` runs this command on a free port.
    assert start_server == "pombo dev\n"
    with run_dev_in_background(tmp_path) as server, receiver_log.open("wb") as receiver_stdout:
        exports = exports.replace("http://127.0.0.1:8787", server["url"]).replace("<admin_key>", server["admin_key"])
        exports += "".join(re.findall(r"^export .*\n", register, re.MULTILINE))

        def run_commands(commands):
            return subprocess.check_output([*SHELL, exports + commands], text=True, timeout=120, **options)

        registration = run_commands(push + register.replace("9000", str(receiver_port)))
        secret = re.search(r"whsec_\S+", registration)[0]
        with run_in_background(start_receiver.replace("<signing secret>", secret), stdout=receiver_stdout, **options):
            wait_until(lambda: is_listening(receiver_port))
            first_id, repeated_id = run_commands(publish + publish).split()
            wait_until(lambda: "delivered" in run_commands("pombo deliveries list"))
            inspection = run_commands(inspect)

    assert receiver_log.read_text() == expected_output
    assert first_id == repeated_id
    assert len(re.findall(r"invoice\.paid .* delivered +204", inspection)) == 1
    assert f"{server['url']}/console/#token=" in inspection
