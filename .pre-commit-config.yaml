# Install with `.venv/bin/pre-commit install`. The hooks use the tools in .venv, at the versions in uv.lock.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --force-exclude --fix
        language: unsupported
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format --force-exclude
        language: unsupported
        types: [python]
      - id: lock
        name: uv.lock and requirements.txt are up to date
        entry: make --silent lock
        language: unsupported
        files: ^(pyproject\.toml|uv\.lock|requirements\.txt)$
        pass_filenames: false
