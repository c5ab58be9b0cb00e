"""The system calls that reach past namespaces or limits, and the filter that answers for them."""

import errno
import struct
from typing import NamedTuple

MACHINES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
"""With the kernel's number for each. A rule has its call's numbers in this order."""

_PRETEND = 0
"""The call does nothing, and succeeds, since harmless programs stop if it fails."""
_FIRST_UNKNOWN = 424
"""Later calls, such as clone3 and io_uring's, are as absent as on Linux 5.0. So is all of x32."""

_SIGCONT, _AF_UNIX, _PR_SET_PDEATHSIG = 18, 1, 1
_F_SETLK, _F_SETLKW, _F_SETSIG, _F_OFD_SETLK, _F_OFD_SETLKW = 6, 7, 10, 37, 38
_F_SETLEASE, _F_NOTIFY = 1024, 1026
_MAP_SHARED_ANONYMOUS = 0x21

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER_AT, _MACHINE_AT, _ARGUMENTS_AT = 0, 4, 16
_KILL, _FAIL, _ALLOW = 0x80000000, 0x00050000, 0x7FFF0000


class _Argument(NamedTuple):
    """Holds if the argument's lower half, masked, has the value."""

    place: int
    value: int
    mask: int = 0xFFFFFFFF
    negated: bool = False


class _Rule(NamedTuple):
    name: str
    numbers: tuple[int, int | None]
    error: int = errno.ENOSYS
    when: _Argument | None = None


_RULES = [
    # It stays on its core, and in the process group that is stopped between its turns.
    _Rule("sched_setaffinity", (203, 122), _PRETEND),
    _Rule("setpgid", (109, 154), _PRETEND),
    _Rule("setsid", (112, 157), _PRETEND),
    # It cannot give its core away, and so draw out a turn for which it is not charged.
    _Rule("setpriority", (141, 140), _PRETEND),
    _Rule("sched_setscheduler", (144, 119), _PRETEND),
    _Rule("sched_setattr", (314, 274), _PRETEND),
    # It cannot send or arrange the signal that would wake it, or outlive the runner.
    _Rule("kill", (62, 129), errno.EPERM, _Argument(1, _SIGCONT)),
    _Rule("tkill", (200, 130), errno.EPERM, _Argument(1, _SIGCONT)),
    _Rule("tgkill", (234, 131), errno.EPERM, _Argument(2, _SIGCONT)),
    _Rule("rt_sigqueueinfo", (129, 138), errno.EPERM, _Argument(1, _SIGCONT)),
    _Rule("rt_tgsigqueueinfo", (297, 240), errno.EPERM, _Argument(2, _SIGCONT)),
    _Rule("clone", (56, 220), errno.EPERM, _Argument(0, _SIGCONT, mask=0xFF)),
    _Rule("fcntl", (72, 25), errno.EPERM, _Argument(1, _F_SETSIG)),
    _Rule("prctl", (157, 167), _PRETEND, _Argument(0, _PR_SET_PDEATHSIG)),
    _Rule("timer_create", (222, 107)),
    _Rule("mq_open", (240, 180)),
    _Rule("ptrace", (101, 117)),
    _Rule("process_vm_writev", (311, 271)),
    # It holds no memory that belongs to neither a process nor a file.
    _Rule(
        "mmap", (9, 222), errno.EPERM, _Argument(3, _MAP_SHARED_ANONYMOUS, _MAP_SHARED_ANONYMOUS)
    ),
    _Rule("memfd_create", (319, 279)),
    _Rule("shmget", (29, 194)),
    _Rule("msgget", (68, 186)),
    _Rule("semget", (64, 190)),
    _Rule("vmsplice", (278, 75)),
    _Rule("io_setup", (206, 0)),
    # Sandboxes share the system's files, so a lock or a watch on one would carry messages.
    _Rule("flock", (73, 32), _PRETEND),
    *(
        _Rule("fcntl", (72, 25), _PRETEND, _Argument(1, command))
        for command in (_F_SETLK, _F_SETLKW, _F_OFD_SETLK, _F_OFD_SETLKW, _F_SETLEASE, _F_NOTIFY)
    ),
    _Rule("inotify_init", (253, None)),
    _Rule("inotify_init1", (294, 26)),
    _Rule("fanotify_init", (300, 262)),
    # Keyrings and some kinds of socket, such as vsock, belong to no namespace.
    _Rule("add_key", (248, 217)),
    _Rule("request_key", (249, 218)),
    _Rule("keyctl", (250, 219)),
    _Rule("socket", (41, 198), errno.ENETUNREACH, _Argument(0, _AF_UNIX, negated=True)),
    _Rule("socketpair", (53, 199), errno.ENETUNREACH, _Argument(0, _AF_UNIX, negated=True)),
    # No bot needs these parts of the kernel.
    _Rule("bpf", (321, 280)),
    _Rule("perf_event_open", (298, 241)),
    _Rule("userfaultfd", (323, 282)),
    _Rule("syslog", (103, 116)),
    _Rule("sync", (162, 81), _PRETEND),
    _Rule("syncfs", (306, 267), _PRETEND),
]


def compile_filter(machine: str) -> bytes:
    """The filter in classic BPF, as bubblewrap's --seccomp reads it."""
    column = list(MACHINES).index(machine)
    steps = [
        _step(_LOAD, _MACHINE_AT),
        _step(_IF_EQUAL, MACHINES[machine], skip_if_so=1),
        _step(_RETURN, _KILL),
        _step(_LOAD, _NUMBER_AT),
        _step(_IF_AT_LEAST, _FIRST_UNKNOWN, skip_if_not=1),
        _step(_RETURN, _FAIL | errno.ENOSYS),
    ]
    for rule in _RULES:
        if (number := rule.numbers[column]) is not None:
            body = [*_condition(rule.when), _step(_RETURN, _FAIL | rule.error)]
            steps += [_step(_LOAD, _NUMBER_AT), _step(_IF_EQUAL, number, skip_if_not=len(body))]
            steps += body
    return b"".join([*steps, _step(_RETURN, _ALLOW)])


def _condition(argument: _Argument | None) -> list[bytes]:
    """Steps that skip the one after them unless the condition holds."""
    if argument is None:
        return []
    return [
        _step(_LOAD, _ARGUMENTS_AT + 8 * argument.place),
        _step(_AND, argument.mask),
        _step(_IF_EQUAL, argument.value, argument.negated, not argument.negated),
    ]


def _step(code: int, operand: int, skip_if_so: int = 0, skip_if_not: int = 0) -> bytes:
    return struct.pack("=HBBI", code, skip_if_so, skip_if_not, operand)
