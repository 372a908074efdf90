"""Count slow hashes of the lines by their first byte. $FAULT strikes once, at the marked line."""

import os
import signal
import time
from hashlib import pbkdf2_hmac
from pathlib import Path

ROUNDS = 350


def strike_once():
    try:
        Path(os.environ["STRUCK"]).touch(exist_ok=False)
    except FileExistsError:
        return
    if os.environ["FAULT"] == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(60)


def mapper(path, line):
    if line.endswith("!") and "FAULT" in os.environ:
        strike_once()
    yield pbkdf2_hmac("sha256", line.encode(), b"", ROUNDS)[:1].hex(), 1


def reducer(byte, counts):
    yield byte, sum(counts)
