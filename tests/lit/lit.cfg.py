"""Run by ctest, or: lit tests/lit -D bin=build/bin -D llvm_bin=/usr/lib/llvm-22/bin"""

import os

import lit.formats

tools = os.path.abspath(lit_config.params["bin"])

config.name = "tenon"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.test_exec_root = os.path.join(tools, "../tests/lit")
config.environment["PATH"] = os.pathsep.join(
    [tools, lit_config.params["llvm_bin"], config.environment["PATH"]]
)
