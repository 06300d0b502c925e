"""A script, run by root, that stands in for systemd. All that it mounts is private to its own namespace.

`sandbox.py machine ETC KEPT...` holds a machine with its own /etc, /var/lib, /run and loopback, until stdin closes.
`sandbox.py unit FILE` starts a unit's command as its user, with its folders, mounts and system call filters.
Device access lists, which need control groups, are not applied.
"""

import ctypes
import errno
import fcntl
import mmap
import os
import pwd
import shlex
import socket
import struct
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

LIBC = ctypes.CDLL(None, use_errno=True)
NEW_MOUNTS, NEW_NETWORK = 0x20000, 0x40000000
BIND, RECURSIVE, PRIVATE = 0x1000, 0x4000, 0x40000
ALLOW, ERRNO, EQUAL, MASKED_EQUAL = 0x7FFF0000, 0x50000, 4, 7  # libseccomp's


def check(result):
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def mount(source, target, kind="", flags=0, options=""):
    check(LIBC.mount(os.fsencode(source), os.fsencode(target), kind.encode(), ctypes.c_ulong(flags), options.encode()))


def set_read_only(path, read_only):
    mount_setattr, at_working_folder, at_recursive = 442, -100, 0x8000
    change = struct.pack("4Q", read_only, not read_only, 0, 0)
    check(LIBC.syscall(mount_setattr, at_working_folder, os.fsencode(path), at_recursive, change, ctypes.c_size_t(32)))


def go_private(namespaces):
    check(LIBC.unshare(namespaces))
    mount("", "/", flags=RECURSIVE | PRIVATE)
    os.umask(0o022)


def cover(folder, kept=(), mode="755"):
    """Hide a folder under an empty one, but for the kept folders in it."""
    inside = {path: os.open(path, os.O_PATH) for path in kept if Path(folder) in path.parents}
    mount("tmpfs", folder, "tmpfs", options=f"mode={mode}")
    for path, descriptor in inside.items():
        path.mkdir(parents=True, exist_ok=True)
        mount(f"/proc/self/fd/{descriptor}", path, flags=BIND | RECURSIVE)
        set_read_only(path, True)


def hold_machine(etc, *kept):
    """The kept folders become read-only, and other users can reach them."""
    kept = sorted(map(Path, kept))
    go_private(NEW_MOUNTS | NEW_NETWORK)
    mount(etc, "/etc", flags=BIND)
    cover("/var/lib", kept)
    cover("/run", kept)
    for path in kept:
        for folder in reversed(path.parents):
            if not folder.stat().st_mode & 0o001:
                cover(folder, kept)
        mount(path, path, flags=BIND | RECURSIVE)
        set_read_only(path, True)
    with socket.socket() as any_socket:
        set_flags, up = 0x8914, 1
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sH22x", b"lo", up))
    print("ready", flush=True)
    sys.stdin.read()


def read_settings(path):
    """Each key's values, in order."""
    settings = defaultdict(list)
    for line in Path(path).read_text().splitlines():
        if "=" in line and not line.startswith("#"):
            key, _, value = line.partition("=")
            settings[key].append(value)
    return settings


def system_calls(lines):
    listing = subprocess.run(["systemd-analyze", "syscall-filter"], capture_output=True, text=True).stdout
    groups = {
        block.split()[0]: [line.strip() for line in block.splitlines()[1:] if "#" not in line]
        for block in listing.strip().split("\n\n")
    }

    def expand(names):
        return {call for name in names for call in (expand(groups[name]) if name.startswith("@") else [name])}

    allowed = expand(["@default"])
    for line in lines:
        allowed = allowed - expand(line[1:].split()) if line.startswith("~") else allowed | expand(line.split())
    return allowed


def load_filter(default, rules):
    """A rule is an action, a call's name, and at most one comparison of an argument."""
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(seccomp.seccomp_init(default))
    for action, name, *comparison in rules:
        if (number := seccomp.seccomp_syscall_resolve_name(name.encode())) >= 0:
            packed = struct.pack("IIQQ", *comparison) if comparison else None
            check(seccomp.seccomp_rule_add_array(context, action, number, bool(comparison), packed))
    check(seccomp.seccomp_load(context))


def filter_calls(unit, allowed):
    families = {getattr(socket, name) for name in unit["RestrictAddressFamilies"][0].split()}
    bans = [(ERRNO | errno.EAFNOSUPPORT, "socket", 0, EQUAL, each, 0) for each in range(64) if each not in families]
    if unit["MemoryDenyWriteExecute"] == ["yes"]:
        for name, rights in (("mmap", mmap.PROT_EXEC | mmap.PROT_WRITE), ("mprotect", mmap.PROT_EXEC)):
            bans.append((ERRNO | errno.EPERM, name, 2, MASKED_EQUAL, rights, rights))
    load_filter(ALLOW, bans)
    load_filter(ERRNO | getattr(errno, unit["SystemCallErrorNumber"][0]), [(ALLOW, name) for name in allowed])


def confine_files(unit, user):
    own = []
    for kind, parent in (("State", "/var/lib"), ("Runtime", "/run")):
        for name in unit[f"{kind}Directory"]:
            own.append(folder := Path(parent, name))
            folder.mkdir(exist_ok=True)
            os.chown(folder, user.pw_uid, user.pw_gid)
            folder.chmod(int(unit[f"{kind}DirectoryMode"][0], 8))
    go_private(NEW_MOUNTS)
    shown = [Path(path) for line in unit["BindReadOnlyPaths"] for path in shlex.split(line)]
    for folder in ("/home", "/root"):
        cover(folder, shown)
    set_read_only("/", True)
    for folder in ("/tmp", "/var/tmp"):
        cover(folder, shown, "1777")
    for folder in own:
        mount(folder, folder, flags=BIND)
        set_read_only(folder, False)
    subset = "".join(f",subset={each}" for each in unit.get("ProcSubset", []))
    mount("proc", "/proc", "proc", options=f"hidepid={unit['ProtectProc'][0]}{subset}")


def start_unit(path):
    unit = read_settings(path)
    user, allowed = pwd.getpwnam(unit["User"][0]), system_calls(unit["SystemCallFilter"])
    environment = {"PATH": "/usr/sbin:/usr/bin", "HOME": user.pw_dir, "NOTIFY_SOCKET": os.environ["NOTIFY_SOCKET"]}
    environment |= dict(line.split("=", 1) for line in unit["Environment"])
    for name in unit["EnvironmentFile"]:
        environment |= {key: values[-1] for key, values in read_settings(name.lstrip("-")).items()}
    command = shlex.split(unit["ExecStart"][0].replace("$OPTIONS", environment.get("OPTIONS", "")))
    confine_files(unit, user)
    os.chdir("/")
    os.umask(int(unit["UMask"][0], 8))
    os.initgroups(user.pw_name, user.pw_gid)
    os.setgid(user.pw_gid)
    os.setuid(user.pw_uid)
    filter_calls(unit, allowed)
    os.execve(command[0], command, environment)


if __name__ == "__main__":
    {"machine": hold_machine, "unit": start_unit}[sys.argv[1]](*sys.argv[2:])
