"""The files that `optaxon service` writes, as systemd and the daemon read them."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from pydantic import BaseModel

from optaxon.core import limits
from optaxon.core.errors import UserError
from optaxon.daemon.configuration import Configuration, load_configuration
from optaxon.systemd.files import FILES, install_files
from support.command import OPTAXON, optaxon
from support.in_process import invoke, invoke_json

DOCS = Path(__file__).parents[2] / "docs"
needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd-analyze is not installed")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    assert "systemctl enable" in optaxon("service", "install", "--root", root, umask=0o077)
    return root


def analyze(*args):
    return subprocess.run(["systemd-analyze", *map(str, args)], capture_output=True, text=True)


@needs_systemd
def test_systemd_finds_no_fault_in_the_units(root):
    done = analyze("verify", *(root / "etc/systemd/system").iterdir())
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@needs_systemd
@pytest.mark.parametrize("unit", ["optaxon", "optaxon-display"])
def test_exposure_is_at_most_2(root, unit):
    done = analyze("security", "--offline=true", root / f"etc/systemd/system/{unit}.service")
    assert float(re.search(r"Overall exposure level for \S+ ([\d.]+)", done.stdout)[1]) <= 2.0


def test_units_name_the_installed_command_and_everyone_can_read_the_files(root, tmp_path):
    (tmp_path / "optaxon").symlink_to(OPTAXON)  # as pipx leaves it
    shown = subprocess.run(["./optaxon", "service", "show", "daemon"], cwd=tmp_path, capture_output=True, text=True)
    assert f"ExecStart={Path(OPTAXON).resolve()} run" in shown.stdout
    assert shown.stdout == (root / "etc/systemd/system/optaxon.service").read_text()
    assert {path.stat().st_mode & 0o777 for path in root.rglob("*")} == {0o755, 0o644}


def test_a_path_is_quoted_or_refused(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["/opt/my tools/optaxon"])
    assert 'ExecStart="/opt/my tools/optaxon" run' in FILES["daemon"].text()
    monkeypatch.setattr(sys, "argv", ["/opt/100%/optaxon"])
    with pytest.raises(UserError, match="plainer"):
        FILES["daemon"].text()


def test_nothing_is_replaced_unasked_and_a_configuration_never(tmp_path):
    device = 'serial:/dev/ttyACM0?protocol=text&wavelength_coefficients=300,2&request="A\\'
    install_files(tmp_path, device, overwrite=False)
    config, rule, users = (tmp_path / FILES[name].path.relative_to("/") for name in ("config", "udev", "users"))
    rule.write_text("# mine\n")
    users.unlink()
    with pytest.raises(UserError, match=r"60-optaxon\.rules already exists.*--force"):
        invoke("service", "install", "--root", tmp_path)
    assert (rule.read_text(), users.exists()) == ("# mine\n", False)
    with pytest.raises(UserError, match="never replaced"):
        install_files(tmp_path, "sim:", overwrite=True)
    outcomes = invoke_json("service", "install", "--root", tmp_path, "--force")["files"]
    assert [outcomes[str(path)] for path in (config, rule, users)] == ["kept", "replaced", "written"]
    assert load_configuration(config, {}).device == device


def keys_of(model, prefix=""):
    for name, field in model.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from keys_of(type(field.default), f"{name}.")
        else:
            yield prefix + name


def flat(table):
    return {
        f"{name}.{key}".rstrip("."): value
        for name, entry in table.items()
        for key, value in (entry.items() if isinstance(entry, dict) else [("", entry)])
    }


def test_the_example_explains_every_key_and_shows_the_true_defaults(root, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("OPTAXON_")]:
        monkeypatch.delenv(name)
    path = root / "etc/optaxon/optaxon.toml"
    defaults = Configuration(device="usb:").model_dump()
    assert load_configuration(path, {}).model_dump() == defaults

    text = re.sub(r"(?m)^#(?=\w)", "", path.read_text())
    assert flat(tomllib.loads(text)).keys() == set(keys_of(Configuration))
    (tmp_path / "all.toml").write_text(text)
    shown = flat(load_configuration(tmp_path / "all.toml", {}).model_dump())
    comments = {key: comment for comment, key in re.findall(r"(?m)((?:^# .*\n)+)(\w+) = ", text)}
    for key, default in flat(defaults).items():
        assert (shown[key] == default) != ("Example" in comments[key.rpartition(".")[2]]), key


def test_the_manual_has_every_key_and_every_limit():
    page = (DOCS / "reference/configuration.md").read_text()
    assert [key for key in keys_of(Configuration) if f"`{key.rpartition('.')[2]}`" not in page] == []
    rows = dict(re.findall(r"(?m)^\| `(MAX_\w+)` \| ([\d,]+(?: [KMG]iB)?)", page))
    units = {"": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}
    stated = {
        name: int(cell.split()[0].replace(",", "")) * units[cell.partition(" ")[2]] for name, cell in rows.items()
    }
    assert stated == {name: value for name, value in vars(limits).items() if name.startswith("MAX_")}
