"""The service's files, filled in for this installation, and where each belongs."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..core.errors import UserError
from ..formats.output import make_folder, whole_file

USER = "optaxon"
DISPLAY_TOKEN_FILE = Path("/var/lib/optaxon-display/token")  # as optaxon-display.service names it
Name = Literal["daemon", "display", "users", "udev", "config", "display-config"]
Outcome = Literal["written", "replaced", "unchanged", "kept"]

_HIDDEN_FOLDERS = ("/home", "/root", "/run/user", "/tmp", "/var/tmp")  # by ProtectHome= and PrivateTmp=
_SPECIAL_IN_UNITS = set("\"'\\$%:")
_EXAMPLE_DEVICE = 'device = "usb:"'


@dataclass(frozen=True)
class ServiceFile:
    template: str
    path: Path
    settings: bool = False  # the administrator's to edit, and so never replaced

    def text(self, device: str | None = None) -> str:
        text = _template(self.template)
        if self.path.suffix == ".service":
            shared = _template("shared.conf") + _shown_folders()
            return text.replace("@COMMAND@", _command()).replace("@SHARED@\n", shared)
        return text.replace(_EXAMPLE_DEVICE, f"device = {json.dumps(device, ensure_ascii=False)}") if device else text


FILES: dict[Name, ServiceFile] = {
    "daemon": ServiceFile("optaxon.service", Path("/etc/systemd/system/optaxon.service")),
    "display": ServiceFile("optaxon-display.service", Path("/etc/systemd/system/optaxon-display.service")),
    "users": ServiceFile("users.conf", Path("/etc/sysusers.d/optaxon.conf")),
    "udev": ServiceFile("60-optaxon.rules", Path("/etc/udev/rules.d/60-optaxon.rules")),
    "config": ServiceFile("optaxon.toml", Path("/etc/optaxon/optaxon.toml"), settings=True),
    "display-config": ServiceFile("display.conf", Path("/etc/optaxon/display.conf"), settings=True),
}


def hidden_from_service(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in _HIDDEN_FOLDERS)


def install_files(root: Path, device: str | None, overwrite: bool) -> dict[Path, Outcome]:
    """Nothing is written if any file is in the way."""
    plan = {root / file.path.relative_to("/"): file for file in FILES.values()}
    outcomes = {path: _outcome(path, file, device) for path, file in plan.items()}
    for path, outcome in outcomes.items():
        if outcome == "replaced" and not overwrite:
            raise UserError(
                f"{path} already exists, and differs. Add --force to replace it; the configuration is kept."
            )
        if outcome == "kept" and device and plan[path] is FILES["config"]:
            raise UserError(
                f"{path} already exists, and is never replaced. Set `device` in it, and leave --device out."
            )
    for path, outcome in outcomes.items():
        if outcome in ("written", "replaced"):
            _write(path, plan[path].text(device))
    return outcomes


def _outcome(path: Path, file: ServiceFile, device: str | None) -> Outcome:
    if not path.exists():
        return "written"
    if path.read_bytes() == file.text(device).encode():
        return "unchanged"
    return "kept" if file.settings else "replaced"


def _write(path: Path, text: str) -> None:
    """The service's users must be able to read it, whatever the administrator's umask."""
    for folder in reversed(path.parents):
        if not folder.exists():
            make_folder(folder)
            folder.chmod(0o755)
    with whole_file(path, overwrite=True) as scratch:
        scratch.write_text(text, encoding="utf-8")
        scratch.chmod(0o644)


def _template(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _command() -> str:
    """The command that is running now, by a path that needs no PATH."""
    script = Path(sys.argv[0]).resolve()
    return f"{_word(Path(sys.executable))} -m optaxon.cli" if script.suffix == ".py" else _word(script)


def _shown_folders() -> str:
    """The sandbox hides home folders, so an installation in one is let through by name."""
    module = Path(__file__)
    folders = {Path(sys.prefix), Path(sys.base_prefix), Path(sys.executable).resolve().parents[1]}
    folders |= {module.parents[1], module.resolve().parents[1]}  # they differ in an editable install
    needed = [each for each in sorted(folders) if hidden_from_service(each) and folders.isdisjoint(each.parents)]
    return "".join(f"BindReadOnlyPaths={_word(folder)}\n" for folder in needed)


def _word(path: Path) -> str:
    text = str(path)
    if _SPECIAL_IN_UNITS & set(text) or not text.isprintable():
        raise UserError(
            f"A unit cannot hold the path {text!r}. Install optaxon in a plainer one, such as /opt/optaxon."
        )
    return f'"{text}"' if " " in text else text
