"""How to start or reach one MCP server, and what tells it from every other."""

import hashlib
import json
import os
import shutil
from functools import cached_property
from pathlib import Path

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

_COMMAND_DIGEST_LENGTH = 12
_FINGERPRINT_LENGTH = 32


class Server(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, hide_input_in_errors=True)

    name: str
    type: str = ""
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = Field({}, repr=False)
    env_file: str = Field("", validation_alias="envFile")
    cwd: str = ""
    url: str = Field("", validation_alias=AliasChoices("url", "serverUrl", "httpUrl"), repr=False)
    headers: dict[str, str] = Field({}, repr=False)
    disabled_tools: list[str] = Field([], validation_alias=AliasChoices("disabledTools", "excludeTools"))

    @property
    def program(self) -> str | None:
        """The file that `command` stands for, or None if there is none."""
        command = os.path.expanduser(self.command)  # noqa: PTH111  (a Path would drop the "./" of "./start.sh")
        if os.path.dirname(command):  # noqa: PTH120
            command = str(Path(self.cwd, command))
        return shutil.which(command, path=self.env.get("PATH"))

    @cached_property
    def fingerprint(self) -> str:
        """What trust is given to: everything that decides which code runs and on whose behalf, and not the name."""
        if self.command:
            folder = self.cwd if self._depends_on_folder else None
            parts = [self.command, self.program, self.args, self.env, folder]
        else:
            parts = [self.url, self.headers]
        return _digest(parts)[:_FINGERPRINT_LENGTH]

    @property
    def command_digest(self) -> str:
        """Of the command line or the address alone. Settings are stored under it, so it must never change."""
        return _digest([self.command, self.args, self.url])[:_COMMAND_DIGEST_LENGTH]

    @cached_property
    def is_identified_by_command_line(self) -> bool:
        """Whether the command line or the address says all that there is to say about which server this is."""
        if not self.command:
            return not self.headers
        return Path(self.command).is_absolute() and not self.env and not self._depends_on_folder

    @cached_property
    def _depends_on_folder(self) -> bool:
        """`python server.py`, `python -m notes` and `npm start` each run other code in another folder.

        So the folder counts unless the code is named outright, by the command alone or by a script's absolute path.
        Even then it counts if an argument or a variable names something in the folder.
        """
        if self.args:
            script = self.args[0]
            if not (Path(script).is_absolute() and os.path.isfile(script)):  # noqa: PTH113  (any text may be here)
                return True
        for word in [*self.args, *self.env.values()]:
            value = word.rpartition("=")[2]  # of an option such as --config=notes.toml
            if value and not Path(value).is_absolute() and os.path.lexists(Path(self.cwd, value)):
                return True
        return False


def _digest(parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
