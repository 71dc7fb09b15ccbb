"""What the stand-alone application runs."""

import multiprocessing
import os
import sys

# A Windows program without a console has no standard streams, and libraries expect them.
for name in ("stdout", "stderr"):
    if getattr(sys, name) is None:
        setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115 (open for good)

# A library's helper process starts this very program, and must not be taken for a command.
multiprocessing.freeze_support()

from attrstudio.cli.main import main  # noqa: E402

main()
