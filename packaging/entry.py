"""What the stand-alone application runs."""

import os
import sys

from attrstudio.cli.main import main

# A Windows program without a console has no standard streams, and libraries expect them.
for name in ("stdout", "stderr"):
    if getattr(sys, name) is None:
        setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115 (open for good)

main()
