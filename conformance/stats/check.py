"""Check a report's statistics against SciPy, which gets an environment of its own."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent

if __name__ == "__main__":
    python = subprocess.check_output([HERE.parent / "venv", "stats", HERE / "requirements.txt"], text=True).strip()
    sys.exit(subprocess.call([python, "-u", HERE / "peer.py"]))
