"""Run a command, and kill its process group once it or our parent has ended, even by SIGKILL.

This is a script, run in a session of its own: `tether.py PARENT_PID COMMAND [ARGUMENT ...]`.
"""

import os
import signal
import subprocess
import sys

if __name__ == "__main__":
    child = subprocess.Popen(sys.argv[2:])
    while os.getppid() == int(sys.argv[1]):
        try:
            child.wait(0.2)
            break
        except subprocess.TimeoutExpired:
            continue
    os.killpg(os.getpid(), signal.SIGKILL)
