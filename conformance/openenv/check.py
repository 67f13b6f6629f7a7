"""Run peer.py under a Python that has the openenv package."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent

if __name__ == "__main__":
    # The file pins all that the server and the client import, which leaves out the package's web interface.
    install = [str(HERE.parent / "venv"), "openenv", str(HERE / "requirements.txt"), "--no-deps"]
    python = subprocess.check_output(install, text=True).strip()
    sys.exit(subprocess.call([python, "-u", HERE / "peer.py"]))
