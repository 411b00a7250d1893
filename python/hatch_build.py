"""Builds the library and the programs with make, and puts them into the wheel."""

import os
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# It has MuPDF's notices and the text of the AGPL.
MUPDF_COPYRIGHT = "/usr/share/doc/libmupdf-dev/copyright"


class NativeFiles(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        folder = Path(os.environ.get("B", "build"), "wheel")
        names = ["libextract.so.1", "extract"]
        notices = {str(root / "docs/credits.md"): "credits.md"}
        if os.environ.get("EXTRACT_WHEEL_READER") != "0":
            names.append("extract-reader")
            if os.path.exists(MUPDF_COPYRIGHT):
                notices[MUPDF_COPYRIGHT] = "extract-reader.copyright"
        subprocess.run(
            ["make", "-s", f"-j{len(os.sched_getaffinity(0))}", *(folder / name for name in names)],
            cwd=root,
            env={"WERROR": "", **os.environ},  # a newer compiler's warning must not stop pip
            check=True,
        )
        if version == "editable":
            link = root / "python/extract/native"
            link.unlink(missing_ok=True)
            link.symlink_to(root / folder)
            return
        for name in names:
            build_data["force_include"][str(root / folder / name)] = f"extract/native/{name}"
        build_data["extra_metadata"].update(notices)
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")
