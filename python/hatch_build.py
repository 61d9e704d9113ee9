"""Builds the Go binary into the wheel, and puts its sources in the source distribution."""

import json
import os
import platform
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BINARY = "quintain.exe" if os.name == "nt" else "quintain"
COMMAND = "./cmd/quintain"


class GoHook(BuildHookInterface):  # type: ignore[type-arg]
    """Hatchling finds this class by itself."""

    scratch: str | None = None

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if self.target_name == "sdist":
            # A file that is included by force leaves its own place, and the binary embeds some from src.
            self.scratch = tempfile.mkdtemp()
            for name in self.sources():
                copy = Path(self.scratch, name)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(self.module() / name, copy)
                build_data["force_include"][str(copy)] = f"go/{name}"
            return
        if version == "editable":
            binary = Path(self.root, "src", "quintain", "_bin", BINARY)
        else:
            self.scratch = tempfile.mkdtemp()
            binary = Path(self.scratch, BINARY)
            build_data["force_include"][str(binary)] = f"quintain/_bin/{BINARY}"
        self.go("build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", str(binary), COMMAND)
        build_data.update(pure_python=False, tag=f"py3-none-{platform_tag()}")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self.scratch:
            shutil.rmtree(self.scratch)

    def module(self) -> Path:
        for folder in (Path(self.root, "go"), Path(self.root).parent):
            if (folder / COMMAND).is_dir():
                return folder.resolve()
        raise RuntimeError("the Go sources are not beside this folder; install from a whole clone of the repository")

    def go(self, *arguments: str, **variables: str) -> str:
        program = shutil.which("go")
        if program is None:
            raise RuntimeError("building quintain needs Go 1.26 or later on PATH; install it, or use a built wheel")
        env = {**os.environ, "CGO_ENABLED": "0", "GOWORK": "off", **variables}
        return subprocess.check_output([program, *arguments], cwd=self.module(), env=env, encoding="utf-8")

    def sources(self) -> set[str]:
        names = {"go.mod", "go.sum"}
        for system in ("linux", "darwin", "windows"):
            listing = self.go("list", "-deps", "-json=Dir,Module,GoFiles,EmbedFiles", COMMAND, GOOS=system)
            for package in json.loads("[" + listing.replace("\n}\n{", "\n},\n{") + "]"):
                if package.get("Module", {}).get("Main"):
                    folder = Path(package["Dir"]).resolve().relative_to(self.module())
                    names.update((folder / n).as_posix() for n in package["GoFiles"] + package.get("EmbedFiles", []))
        return names


def platform_tag() -> str:
    """Names one processor, although a macOS Python may be built for two."""
    if platform.system() == "Darwin":
        return f"macosx_12_0_{platform.machine()}"
    return sysconfig.get_platform().replace("-", "_").replace(".", "_")
