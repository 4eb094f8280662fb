"""A script that runs one program, and sees that neither it nor any child of it is left behind.

    python -I -S supervisor.py SOCKET FOLDER WORD...

When the program ends, its exit code and the end of its standard error go to the socket. When the
socket closes, as it does even if the caller is killed outright, the program is ended and FOLDER is
removed. A FOLDER means that the program writes there, so its standard output is only chatter.
"""

import ctypes
import os
import select
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress

TAIL_BYTES = 2000
GRACE_SECONDS = 0.3  # Between SIGTERM, which `docker run` and the like pass on, and SIGKILL.
PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36


def supervise(socket: int, folder: str, words: list[str]) -> None:
    caller, signals = os.getppid(), {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    signalled, written = os.pipe()
    for number in signals:
        signal.signal(number, lambda *_: os.write(written, b"."))
    signal.pthread_sigmask(signal.SIG_UNBLOCK, signals)
    # Orphans then become our children, even those that have left the process group.
    _control_process(PR_SET_CHILD_SUBREAPER, 1)
    errors, into_errors = os.pipe()
    try:
        program = subprocess.Popen(
            words,
            stdout=into_errors if folder else None,
            stderr=into_errors,
            process_group=0,
            preexec_fn=lambda: _control_process(PR_SET_PDEATHSIG, signal.SIGKILL),
        )
    except OSError as error:
        os.write(socket, f"none {error.strerror}".encode())
        return
    for descriptor in (0, 1, into_errors):
        os.close(descriptor)
    reporter = threading.Thread(target=_report_end, args=(program, errors, socket))
    reporter.start()
    # A fork of the caller could keep the socket open.
    while not select.select([socket, signalled], [], [], 0.5)[0] and os.getppid() == caller:
        pass
    for number in (signal.SIGTERM, signal.SIGKILL):
        if program.returncode is None:
            with suppress(OSError):
                os.killpg(program.pid, number)
            reporter.join(GRACE_SECONDS)
    reporter.join()


def _report_end(program: subprocess.Popen, errors: int, socket: int) -> None:
    tail = bytearray()

    def keep_tail() -> None:
        while data := os.read(errors, 1 << 16):
            tail[:] = (tail + data)[-TAIL_BYTES:]

    reader = threading.Thread(target=keep_tail, daemon=True)
    reader.start()
    code = program.wait()
    with suppress(OSError):
        os.killpg(program.pid, signal.SIGKILL)
    _kill_orphans()
    reader.join(GRACE_SECONDS)
    with suppress(OSError):
        os.write(socket, b"%d %b" % (code, bytes(tail)))


def _kill_orphans() -> None:
    """A generation at a time, until waiting finds no child."""
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            for name in filter(str.isdigit, os.listdir("/proc")):
                with suppress(OSError), open(f"/proc/{name}/stat", "rb") as status:
                    if int(status.read().rpartition(b")")[2].split()[1]) == os.getpid():
                        os.kill(int(name), signal.SIGKILL)
            os.wait()


def _control_process(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, int(value), 0, 0, 0)


if __name__ == "__main__":
    try:
        supervise(int(sys.argv[1]), sys.argv[2], sys.argv[3:])
    finally:
        if sys.argv[2]:
            shutil.rmtree(sys.argv[2], ignore_errors=True)
