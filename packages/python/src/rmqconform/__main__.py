"""`python -m rmqconform`, for when the folder of pip's commands is not on PATH."""

import os
import signal
import sys

from .program import program_path

# Python ignores these two, and the program would inherit that.
for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(ignored, signal.SIG_DFL)
os.execvp(program_path(), [program_path(), *sys.argv[1:]])
