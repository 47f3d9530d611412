"""Builds the wheel with CMake's `wheel` preset. CMAKE_ARGS adds to that."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

BUILD = "build-wheel"


def cmake(*arguments: str) -> None:
    subprocess.run(["cmake", *arguments], check=True)


class BuildWithCMake(build_ext):
    def run(self) -> None:
        extra = shlex.split(os.environ.get("CMAKE_ARGS", ""))
        cmake("--preset", "wheel", f"-DPython_EXECUTABLE={sys.executable}", *extra)
        cmake("--build", BUILD, "--target", "tenon_python")
        cmake("--install", BUILD, "--component", "python", "--strip", "--prefix", self.build_lib)


os.makedirs(BUILD, exist_ok=True)
setup(
    version=re.findall(r'TENON_VERSION "(.+)"', Path("include/tenon/version.h").read_text())[0],
    ext_modules=[Extension("tenon._core", sources=[])],
    cmdclass={"build_ext": BuildWithCMake},
    options={"build": {"build_base": f"{BUILD}/setuptools"}, "egg_info": {"egg_base": BUILD}},
)
