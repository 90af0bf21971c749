"""`pombo init`."""

import json
import re
import shlex
from pathlib import Path
from typing import Annotated
lazy from importlib import metadata

import typer

from pombo_cli import terminal
from pombo_cli.errors import CommandError, build_usage_error
from pombo_core.operations.prices import describe_key_store_cost
from pombo_core.project_files import get_project_file

APP_TEMPLATE = Path(__file__).parent.parent / "templates" / "app.py.txt"
SETTINGS_FILE_NAME = "pombo.toml"


def init_project(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="The output directory.")] = Path(),
    source: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Pombo's wheel, directory or git+ URL. Default: this install's source."),
    ] = None,
) -> None:
    """Create a project for `cdk deploy`."""
    directory = directory.expanduser()
    url = _resolve_source_url(source.strip()) if source else _get_install_url()
    files = {
        "app.py": APP_TEMPLATE.read_text(encoding="utf-8"),
        **{name: get_project_file(name).read_text(encoding="utf-8") for name in ("cdk.json", SETTINGS_FILE_NAME)},
        # Always a direct URL: a package index could resolve the bare name to an unrelated package.
        "requirements.txt": f"pombo[deploy] @ {url}\n",
    }
    if (directory / SETTINGS_FILE_NAME).exists():
        del files[SETTINGS_FILE_NAME]
    if existing_files := [name for name in files if (directory / name).exists()]:
        raise CommandError(
            f"{directory} already has {', '.join(existing_files)}. Nothing was written. Choose another directory."
        )
    directory.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (directory / name).write_text(text, encoding="utf-8")

    terminal.print_stdout(f"Wrote {', '.join(files)} in {directory}. To deploy, with your AWS credentials:")
    terminal.print_stdout()
    terminal.print_stdout("  cd", shlex.quote(str(directory)))
    terminal.print_stdout("  pip install -r requirements.txt")
    terminal.print_stdout("  npx aws-cdk bootstrap && npx aws-cdk deploy")
    terminal.print_stdout()
    terminal.print_stdout(describe_key_store_cost("secrets-manager"), f"Choose in {SETTINGS_FILE_NAME}.")
    if url.removeprefix("git+").startswith("file:"):
        terminal.print_stderr(f"requirements.txt names {url}, which other machines will not have.")


def _resolve_source_url(source: str) -> str:
    if re.match(r"[a-z+]+://\S+\Z", source):
        return source
    if not (path := Path(source).expanduser()).exists():
        raise build_usage_error(f"--source must be a wheel, a directory, or a URL such as git+https://…, not {source}.")
    return path.resolve().as_uri()


def _get_install_url() -> str:
    """Read the URL from direct_url.json, which pip and uv write for installs from outside an index (PEP 610)."""
    direct_url_json = metadata.distribution("pombo").read_text("direct_url.json")
    if direct_url_json is None:
        raise build_usage_error(
            "This installation does not record its source. Pass Pombo's wheel or git URL with --source."
        )
    origin = json.loads(direct_url_json)
    url = str(origin["url"])
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f"{url}#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else url
