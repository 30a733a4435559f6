"""The models that onhand has installed, each in `<home>/models/<org>/<repo>/<QUANT>/`.

A back end may keep files of its own in a folder within that.
"""

from dataclasses import dataclass
from pathlib import Path

from onhand.folders import home
from onhand.weights import checksums, quants

TUNED = "_tuned"  # stands in for the organisation of a model that goes by a bare name
FOLDERS = "_folders"  # stands in for the organisation of a model imported from a folder


@dataclass(frozen=True)
class Installed:
    repo: str
    quant: str
    path: Path
    keeper: str = ""
    """The other program that it belongs to, if any."""

    @property
    def name(self) -> str:
        organisation, _, bare_name = self.repo.partition("/")
        return bare_name if organisation == TUNED else f"{self.repo}:{self.quant}"

    @property
    def size(self) -> int:
        if not self.keeper:
            return sum(file.stat().st_size for file in self.path.parent.rglob("*") if file.is_file())
        parts = quants.parts_of(self.path.name, [file.name for file in self.path.parent.iterdir()])
        return sum(self.path.with_name(part).stat().st_size for part in parts)

    def is_intact(self, thorough: bool = False) -> bool:
        """Another program's model has no record to be checked against."""
        return bool(self.keeper) or checksums.is_intact(self.path.parent, thorough)


def own_models() -> list[Installed]:
    return [
        Installed(f"{file.parts[-4]}/{file.parts[-3]}", file.parts[-2], file)
        for file in sorted((home() / "models").glob("*/*/*/*.gguf"))
        if quants.is_entry_point(file.name)
    ]
