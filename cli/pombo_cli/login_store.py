"""Stores the credentials of `pombo login` in a file that only the user can read."""

import os
import tempfile
from pathlib import Path

import msgspec
import typer

from pombo_cli.errors import build_usage_error


class Login(msgspec.Struct, omit_defaults=True):
    url: str
    key: str
    client_cert: str | None = None
    client_key: str | None = None
    aws_profile: str | None = None
    aws_region: str | None = None


def get_login_path() -> Path:
    return Path(typer.get_app_dir("pombo")) / "login.json"


def save_login(login: Login) -> None:
    path = get_login_path()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A temporary file is created with mode 0600, regardless of the umask or the old file's mode.
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
        file.write(msgspec.json.encode(login))
    os.replace(file.name, path)


def load_login() -> Login | None:
    try:
        return msgspec.json.decode(get_login_path().read_bytes(), type=Login)
    except FileNotFoundError:
        return None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise build_usage_error(f"{get_login_path()} is corrupt ({error}). Run `pombo login` again.") from None
