"""Who can open the station: the one asking, the daemon's user, and nobody else."""

import grp
import os
import pwd
import shlex
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...systemd.files import DISPLAY_TOKEN_FILE, USER
from ..folder import bedside_token_file
from .facts import StationFacts
from .finding import Finding, failed, ok, warning


@dataclass(frozen=True)
class Account:
    """Judges by mode bits what a user may do, since whoever asks may be someone else, or root."""

    name: str
    user_id: int
    group_ids: frozenset[int]

    @classmethod
    def named(cls, name: str) -> "Account | None":
        try:
            entry = pwd.getpwnam(name)
        except KeyError:
            return None
        return cls(name, entry.pw_uid, frozenset(os.getgrouplist(name, entry.pw_gid)))

    @classmethod
    def numbered(cls, user_id: int) -> "Account | None":
        try:
            return cls.named(pwd.getpwuid(user_id).pw_name)
        except KeyError:
            return None

    def may(self, path: Path, rights: int) -> bool:
        """`rights` as for os.access."""
        info = path.stat()
        if info.st_uid == self.user_id:
            rights <<= 6  # the owner's bits
        elif info.st_gid in self.group_ids:
            rights <<= 3  # the group's bits
        return self.user_id == 0 or (info.st_mode & rights) == rights

    def can_read(self, path: Path) -> bool:
        return self.may(path, os.R_OK) and all(self.may(folder, os.X_OK) for folder in path.resolve().parents)


def daemon_account(facts: StationFacts) -> Account | None:
    if facts.is_system:
        return Account.named(USER)
    return Account.numbered(facts.folder.path.stat().st_uid if facts.folder.path.exists() else os.geteuid())


def nearest_folder(path: Path) -> Path:
    """The path itself or the closest above it, of those that exist and can be seen."""
    return next(each for each in (path, *path.parents) if os.path.exists(each))  # noqa: PTH110


def group_of(path: Path) -> str:
    group_id = path.stat().st_gid
    try:
        return grp.getgrgid(group_id).gr_name
    except KeyError:
        return str(group_id)


def permissions(facts: StationFacts) -> Iterator[Finding]:
    path = facts.folder.path
    nearest = nearest_folder(path)
    if facts.reachability == "forbidden":
        yield failed(f"You may not open {path}. {_how_to_join(nearest)}")
    elif not nearest.is_dir():
        yield failed(f"{nearest} is a file. Name a folder with --station.")
    elif os.statvfs(nearest).f_flag & os.ST_RDONLY:
        yield failed(f"{nearest} is on a read-only disk. Check the disk (`dmesg`), and mount it for writing.")
    elif nearest == path:
        yield from list(_faults(facts)) or [ok("Only the station's user and group can open it.")]
    elif facts.is_system or os.access(nearest, os.W_OK):
        yield ok(f"{path} will be made at the first start.")
    else:
        yield failed(f"You cannot make {path}. Choose another folder with --station.")


def page_tokens(facts: StationFacts) -> Iterator[Finding]:
    """The service's folder is closed to all but root, and what cannot be seen in it is private."""
    bedside = bedside_token_file(DISPLAY_TOKEN_FILE if facts.is_system else None)
    paths = (bedside, DISPLAY_TOKEN_FILE) if facts.is_system else (bedside,)
    exposed = [path for path in paths if os.path.exists(path) and path.stat().st_mode & stat.S_IRWXO]  # noqa: PTH110
    for path in exposed:
        yield failed(f"The token in {path} is not private. Delete the file, and restart the display for a new one.")
    if not exposed:
        yield ok(f"The bedside page asks for the token that the display keeps in {bedside}.")


def _how_to_join(folder: Path) -> str:
    group, me = group_of(folder), Account.numbered(os.geteuid())
    if not folder.stat().st_mode & stat.S_IXGRP:
        return f"{folder} is private to its owner. Run this as that user, or choose another --station."
    if me and me.may(folder, os.X_OK) and not os.access(folder, os.X_OK):
        return f"You joined the group {group} after logging in. Log in again."
    return f'Run `sudo usermod -aG {group} "$USER"`, and log in again.'


def _faults(facts: StationFacts) -> Iterator[Finding]:
    path, account = facts.folder.path, daemon_account(facts)
    quoted, mode = shlex.quote(str(path)), path.stat().st_mode
    if mode & (stat.S_IROTH | stat.S_IXOTH):
        yield warning(f"Every user can look into {path}. Run `chmod o= {quoted}`.")
    if facts.is_system and not mode & stat.S_ISGID:
        yield failed(f"What operators write in {path} would be shut to the daemon. Run `sudo chmod 2770 {quoted}`.")
    if account and (shut := [each for each in _written_by_daemon(facts) if not account.may(each, os.R_OK | os.W_OK)]):
        more = f" and {len(shut) - 1} more" if len(shut) > 1 else ""
        yield failed(
            f"The daemon's user cannot write {shut[0]}{more}. "
            f"Run `sudo chown -R {account.name}: {quoted}` and `sudo chmod -R u+rwX {quoted}`."
        )


def _written_by_daemon(facts: StationFacts) -> list[Path]:
    """Other files are replaced whole, for which the folder's rights are enough."""
    folder = facts.folder
    folders = (folder.path, folder.control_socket.parent, folder.calibrations, folder.models, folder.continuous)
    recording = (folder.recording, *(Path(f"{folder.recording}{ending}") for ending in ("-wal", "-shm")))
    return [path for path in (*folders, folder.keys, *recording) if path.exists()]
