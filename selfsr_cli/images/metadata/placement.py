"""Where the source's pixels lie in the output, for whatever states a position, a size or a scale."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from selfsr_cli.core.frame import Size


@dataclass(frozen=True)
class Placement:
    before: Size  # upright
    after: Size
    pages: Mapping[Size, Size] = field(default_factory=dict)  # the same, for every page of the file

    @property
    def across(self) -> float:
        return self.after[1] / self.before[1]

    @property
    def down(self) -> float:
        return self.after[0] / self.before[0]
