"""An even-money game as a separate program, with the faults that a simulator can have.

python -I -S coin.py SEED SPINS [NAME=VALUE ...]
"""

import os
import random
import subprocess
import sys
import time
from pathlib import Path


def command(**options):
    words = [f"{name}={value}" for name, value in options.items()]
    return [sys.executable, "-I", "-S", __file__, "{seed}", "{spins}", *words]


def list_starts(log):
    """The seed, the spins and the process id of each start that had `log=`."""
    lines = log.read_text().splitlines() if log.exists() else []
    return [tuple(map(int, line.split())) for line in lines]


def play(seed, spins, chance=0.48, stream="", stop=None):
    """With `stop`, a wheel of ten stops is logged, of which that one is never drawn."""
    draw = random.Random(f"{seed}{stream}").random
    rows = [f"{spin // 100},1,{2 * (draw() < float(chance))}" for spin in range(spins)]
    if stop is None:
        return "\n".join(["session,stake,win", *rows, ""])
    stops = [int(10 * draw()) for _ in rows]
    rows = [f"{row},{own * (own != int(stop))}" for row, own in zip(rows, stops, strict=True)]
    return "\n".join(["session,stake,win,stop1", *rows, ""])


def main(seed, spins, fault="", beyond=0, log="", output="", times=1, gate="", cold="", **game):
    """The fault strikes shards of over `beyond` spins, unless the file `gate` exists.

    The seeds that `cold` lists win a little less often, as they could by chance.
    """
    if seed in cold.split(","):
        game["chance"] = 0.472
    if int(spins) <= int(beyond) or os.path.exists(gate):
        fault = ""
    ids = [os.getpid()]
    if fault in ("hang", "orphan"):
        sleeper = [sys.executable, "-I", "-S", "-c", "import time; time.sleep(600)"]
        ids.append(subprocess.Popen(sleeper, start_new_session=True).pid)
    if log:
        with open(log, "a") as file:
            file.write(f"{seed} {spins} {' '.join(map(str, ids))}\n")
    seed = {"constant": 1, "clock": time.time_ns()}.get(fault, seed)
    text = play(seed, int(int(spins) * float(times)), **game)
    print("loading the reels", file=sys.stderr, flush=True)
    if fault in ("crash", "hang", "cut", "segfault"):
        text = text[: text.index("\n", int(0.9 * len(text))) + (fault != "cut")]
    if fault == "garbage":
        text = "Usage: coin SEED SPINS\n"
    if fault == "chatter":
        text += "Done in 0.1 s\n"
    if output:
        Path(output).write_text(text)
    elif fault != "silent":
        print(text, end="", flush=True)
    if fault == "hang":
        time.sleep(600)
    if fault == "segfault":
        os.kill(os.getpid(), 11)
    if fault == "crash":
        print("reel 6 is missing", file=sys.stderr)
        sys.exit(7)


if __name__ == "__main__":
    words = sys.argv[3:] + os.environ.get("COIN_OPTIONS", "").split()
    main(*sys.argv[1:3], **dict(word.split("=", 1) for word in words))
