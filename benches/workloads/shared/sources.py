"""sources.py COPIES FILE: writes a tar file of many small source files, which every role has at hand."""

import sys
import sysconfig
import tarfile
from pathlib import Path

library = Path(sysconfig.get_path("stdlib"))
sources = sorted(file for file in library.rglob("*.py") if "site-packages" not in file.parts)
Path(sys.argv[2]).parent.mkdir(parents=True, exist_ok=True)
with tarfile.open(sys.argv[2], "w", dereference=True, format=tarfile.GNU_FORMAT) as archive:
    for copy in range(int(sys.argv[1])):
        for file in sources:
            archive.add(file, f"{copy}/{file.relative_to(library)}")
