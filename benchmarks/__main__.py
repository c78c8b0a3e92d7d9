"""Every benchmark but Auto's, which needs a folder of data: python -m benchmarks. It takes about half an hour."""

import subprocess
import sys

for name in ("peers", "ensembles", "optimal", "scale", "features", "library", "files", "classroom", "homework", "jobs"):
    print(f"\n{name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False)
