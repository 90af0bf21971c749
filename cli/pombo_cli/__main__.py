"""Entry point of `pombo`. The script is always installed, but only the `cli` extra installs its dependencies."""

import sys
from importlib.util import find_spec


def main() -> None:
    if missing_modules := [name for name in ("typer", "rich", "boto3") if not find_spec(name)]:
        print(
            f"The pombo command needs Pombo's `cli` extra, and {missing_modules[0]} is not installed. "
            "Install Pombo again as pombo[cli], from the same git URL, wheel or directory.",
            file=sys.stderr,
        )
        sys.exit(2)
    from pombo_cli import main as cli

    cli.main()


if __name__ == "__main__":
    main()
