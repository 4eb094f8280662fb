#!/usr/bin/env python3
"""An even-money game, which only the workers' image has: coin SEED SPINS CHANCE"""

import random
import sys

if __name__ == "__main__":
    draw, chance = random.Random(int(sys.argv[1])).random, float(sys.argv[3])
    print("session,stake,win")
    for spin in range(int(sys.argv[2])):
        sys.stdout.write(f"{spin // 100},1,{2 * (draw() < chance)}\n")
