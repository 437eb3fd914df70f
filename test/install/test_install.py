"""Builds an outside client in each way that the documents offer. BUILD names the build folder."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["BUILD"])
PROJECT = Path(__file__).resolve().parents[2]
CLIENT = PROJECT / "test/install/client"
MAX_LIBRARY_BYTES = 1_000_000
MAX_COMPONENT_LIBRARY_BYTES = 600_000
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
CORE_KINDS = ("static", "shared")
COMPONENT_KINDS = ("static_component", "shared_component")


class ClientTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def execute(self, *words, **variables):
        result = subprocess.run(words, cwd=self.folder, env={**os.environ, **variables},
                                capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, f"{words}\n{result.stdout}{result.stderr}")
        return result.stdout

    def check_cmake_client(self, *settings, kinds=CORE_KINDS + COMPONENT_KINDS):
        clients = [f"{kind}_client" for kind in kinds]
        self.execute("cmake", "-S", CLIENT, "-B", "client", *settings)
        self.execute("cmake", "--build", "client", "-j", "2", "--target", *clients)
        for client in clients:
            self.assertEqual(self.execute(f"client/{client}"), "5\n")


class Installed(ClientTest):
    def setUp(self):
        super().setUp()
        self.execute("cmake", "--install", BUILD, "--strip", "--prefix", self.folder / "first")
        self.prefix = (self.folder / "first").rename(self.folder / "moved")
        self.libraries = next(self.prefix.rglob("libwasmunch.a")).parent

    def test_program_and_its_companions(self):
        self.assertIn("wasmunch", self.execute(self.prefix / "bin/wasmunch", "--version"))
        for path in ["man/man1/wasmunch.1", "bash-completion/completions/wasmunch",
                     "zsh/site-functions/_wasmunch"]:
            self.assertTrue((self.prefix / "share" / path).is_file(), path)

    def test_find_package(self):
        self.check_cmake_client(f"-DCMAKE_PREFIX_PATH={self.prefix}")

    def check_pkg_config_client(self, package, source, *compiler):
        flags = self.execute("pkg-config", "--cflags", "--libs", package,
                             PKG_CONFIG_PATH=str(self.libraries / "pkgconfig"))
        self.execute(*compiler, *STRICT, CLIENT / source, *shlex.split(flags))
        self.assertEqual(self.execute("./a.out", LD_LIBRARY_PATH=str(self.libraries)), "5\n")

    def test_pkg_config(self):
        self.check_pkg_config_client("wasmunch", "client.c", os.environ["CC"], "-std=c11")

    def test_pkg_config_for_components_from_c_and_cpp(self):
        for language in [["-std=c11"], ["-x", "c++", "-std=c++11"]]:
            self.check_pkg_config_client("wasmunch-component", "component_client.c",
                                         os.environ["CC"], *language)

    def test_a_core_of_another_build_is_refused(self):
        self.check_pkg_config_client("wasmunch-component", "component_client.c", os.environ["CC"])
        digest = (BUILD / "generated/source_digest.h").read_bytes().split(b'"')[1]
        core = self.libraries / "libwasmunch.so"
        core.write_bytes(core.read_bytes().replace(digest, b"0" * len(digest)))
        result = subprocess.run(self.folder / "a.out", capture_output=True, text=True,
                                env={"LD_LIBRARY_PATH": str(self.libraries)})
        self.assertEqual(result.returncode, 1)
        self.assertIn("are of different builds", result.stderr)

    def declared_names(self, *headers):
        options = [word for header in headers for word in ["-include", header]]
        text = self.execute(os.environ["CC"], "-E", "-P", "-I", self.prefix / "include", *options,
                            "-x", "c", os.devnull)
        return set(re.findall(r'(?s)visibility\("default"\).*?\b((?:wm|wasm)_\w+)\(', text))

    def defined_names(self, library):
        """Those of the archive, and those of the shared library."""
        for table, suffix in [("--extern-only", ".a"), ("--dynamic", ".so")]:
            listing = self.execute("nm", table, "--defined-only",
                                   self.libraries / (library + suffix))
            yield set(re.findall(r"^\w+ \w (\S+)$", listing, re.M))

    def test_libraries_define_the_declared_names_and_no_others(self):
        declared = self.declared_names("wasmunch.h", "wasm.h")
        for_gdb = {"__jit_debug_descriptor", "__jit_debug_register_code"}
        for names in self.defined_names("libwasmunch"):
            public = {name for name in names if not name.startswith("wm_private_")}
            self.assertEqual(public, declared | for_gdb)
        for names in self.defined_names("libwasmunch-component"):
            self.assertEqual(names, self.declared_names("wasmunch_component.h") - declared)

    def check_shared_library(self, name, most_bytes, needed):
        library = self.libraries / f"{name}.so"
        dynamic = self.execute("objdump", "-p", library)
        self.assertRegex(dynamic, rf"SONAME +{name}\.so\.\d+\n")
        self.assertEqual(re.findall(r"NEEDED +(?!ld-)(\S+)\.so", dynamic), needed)
        self.assertLess(library.stat().st_size, most_bytes)

    def test_shared_library_is_small_and_needs_only_libc(self):
        self.check_shared_library("libwasmunch", MAX_LIBRARY_BYTES, ["libc"])

    def test_component_library_is_small_and_needs_only_the_core(self):
        self.check_shared_library("libwasmunch-component", MAX_COMPONENT_LIBRARY_BYTES,
                                  ["libwasmunch", "libc"])

    def cpack(self, generator, pattern):
        self.execute("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator)
        [package] = self.folder.glob(pattern)
        return package

    def test_tarball(self):
        with tarfile.open(self.cpack("TGZ", "*.tar.gz")) as archive:
            self.assertIn("bin/wasmunch", [name.partition("/")[2] for name in archive.getnames()])

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "dpkg-dev is not installed")
    def test_debian_package(self):
        package = self.cpack("DEB", "*.deb")
        contents = self.execute("dpkg-deb", "--contents", package)
        for name in ["./usr/bin/wasmunch", "libwasmunch-component.so", "wasmunch-component.pc"]:
            self.assertIn(name, contents)
        self.assertRegex(self.execute("dpkg-deb", "--field", package, "Depends"), r"^libc6 [^,]*$")


class Fetched(ClientTest):
    def setUp(self):
        super().setUp()
        # A repository of the working tree, so that changes count before they are committed.
        repository = self.folder / "repository"
        shutil.copytree(PROJECT, repository, ignore=lambda folder, names: [
            name for name in names
            if name == ".git" or Path(folder, name, "CMakeCache.txt").exists()])
        git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@invalid",
               "-c", "commit.gpgsign=false"]
        self.execute(*git, "init", "--initial-branch=main")
        self.execute(*git, "add", ".")
        self.execute(*git, "commit", "--no-verify", "-m", "The working tree")
        self.source = f"-DREPOSITORY={repository.as_uri()}"

    def optimization_levels(self):
        """Those with which the library's C files were compiled. The last -O of each counts."""
        entries = json.loads((self.folder / "client/compile_commands.json").read_text())
        return {["-O0", *re.findall(r" (-O\w*)", entry["command"])][-1] for entry in entries
                if "wasmunch_objects" in entry["command"] and entry["file"].endswith(".c")}

    def test_without_a_build_type_the_library_is_optimized(self):
        # Optimizing is slow, so the second library is left to the debug build.
        self.check_cmake_client(self.source, kinds=CORE_KINDS)
        self.assertEqual(self.optimization_levels(), {"-O2", "-O3", "-Os"})
        self.execute("strip", "-o", "stripped", next(self.folder.rglob("libwasmunch.so")))
        self.assertLess((self.folder / "stripped").stat().st_size, MAX_LIBRARY_BYTES)

    def test_a_debug_build_with_both_kinds_of_lto(self):
        self.check_cmake_client(self.source, "-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_C_FLAGS=-flto",
                                "-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON")
        self.assertEqual(self.optimization_levels(), {"-O0"})


if __name__ == "__main__":
    unittest.main()
