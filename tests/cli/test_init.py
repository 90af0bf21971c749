import importlib.metadata

import pytest

SOURCE = "git+https://git.example/pombo@v1"


def test_init_writes_four_files_that_require_specified_source(cli, tmp_path):
    cli("init", tmp_path / "new" / "hooks", "--source", f" {SOURCE} ")

    contents_by_name = {path.name: path.read_text() for path in (tmp_path / "new" / "hooks").iterdir()}
    assert set(contents_by_name) == {"app.py", "cdk.json", "pombo.toml", "requirements.txt"}
    assert contents_by_name["requirements.txt"] == f"pombo[deploy] @ {SOURCE}\n"


def test_source_path_is_converted_to_url_with_warning(cli, tmp_path):
    (wheel := tmp_path / "my pombo.whl").touch()

    assert "other machines" in cli("init", tmp_path, "--source", wheel).stderr
    assert (tmp_path / "requirements.txt").read_text().endswith("/my%20pombo.whl\n")


def test_existing_settings_are_preserved(cli, tmp_path):
    (tmp_path / "pombo.toml").write_text('brand = "Acme"')

    cli("init", tmp_path)

    assert (tmp_path / "pombo.toml").read_text() == 'brand = "Acme"'
    assert (tmp_path / "app.py").exists()


def test_init_writes_nothing_in_directory_of_another_project(cli, tmp_path):
    (tmp_path / "requirements.txt").write_text("django")

    assert "already has requirements.txt" in cli("init", tmp_path, exit_code=1).stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("requirements.txt", "django")]


@pytest.mark.parametrize("options", [(), ("--source", "pombo==0.1.0")])
def test_requirement_is_never_bare_package_name(cli, tmp_path, monkeypatch, options):
    index_distribution = importlib.metadata.Distribution.at(tmp_path / "pombo.dist-info")
    monkeypatch.setattr(importlib.metadata, "distribution", lambda name: index_distribution)

    assert "--source" in cli("init", tmp_path, *options, exit_code=2).stderr
    assert list(tmp_path.iterdir()) == []


def test_init_prints_key_store_cost(cli, tmp_path):
    assert "$0.40 a month for each endpoint" in cli("init", tmp_path, "--source", SOURCE).stdout
