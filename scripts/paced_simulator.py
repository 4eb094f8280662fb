"""A slot that writes CSV, and takes a microsecond of processor time for each spin.

python -I -S paced_simulator.py SEED SPINS [STREAM]
"""

import random
import sys
import time

SPINS_A_SECOND, SESSION_SPINS = 1_000_000, 500
PRIZES = [0.5] * 30 + [1] * 20 + [2] * 15 + [5] * 10 + [10] * 4 + [20] * 2 + [50]
WINS = [f"{win:.2f}\n" for win in PRIZES + [0] * (256 - len(PRIZES))]


def play(seed: str, spins: str, stream: str = "") -> None:
    draw = random.Random(seed + stream).randbytes
    starts = [f",{spin},1.00," for spin in range(1, SESSION_SPINS + 1)]
    sys.stdout.write("session,spin,stake,win\n")
    for session in range(1, int(spins) // SESSION_SPINS + 1):
        rows = [start + WINS[at] for start, at in zip(starts, draw(SESSION_SPINS), strict=True)]
        sys.stdout.write(str(session).join(["", *rows]))
        while time.process_time() < session * SESSION_SPINS / SPINS_A_SECOND:
            pass


if __name__ == "__main__":
    play(*sys.argv[1:])
