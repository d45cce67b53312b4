"""Outside programs, and aftercall started as a container would start it."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from aftercall.settings import Settings
from tests.support.servers import Aftercall, environment

ROOT = Path(__file__).parents[2]
CHECKOUT = (sys.executable, "-m", "aftercall")


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH; see .ci/tools")


def attempt(name, *arguments, **options):
    command = [program(str(name)), *map(str, arguments)]
    options = {"env": environment()} | options
    return subprocess.run(command, capture_output=True, text=True, timeout=240, **options)


def run(name, *arguments, **options):
    """What a program that must succeed printed."""
    done = attempt(name, *arguments, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def setting_names():
    return {
        field.validation_alias or f"AFTERCALL_{name.upper()}"
        for name, field in Settings.model_fields.items()
    }


def settings_from(variables, env_file=None):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        return Settings(_env_file=env_file)


def option(arguments, name):
    return arguments[arguments.index(name) + 1]


class Container(Aftercall):
    """`serve` with a manifest's arguments and variables. Only the address it listens on differs."""

    def __init__(self, folder, arguments, variables, token=None, entrypoint=CHECKOUT):
        super().__init__(folder, api_token=token)
        self.environment = environment() | variables
        # A later option outranks an earlier one.
        self._command = [*entrypoint, *arguments, "--host", "127.0.0.1", "--port", str(self.port)]

    def spawn(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        with self.log_file.open("a") as log:
            self.process = subprocess.Popen(
                self._command, cwd=self.folder, env=self.environment, stdout=log, stderr=log
            )
        return self
