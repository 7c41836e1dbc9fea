from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    subject: str
    status: Literal["ok", "warning", "problem"]
    detail: str
    remedy: str = ""
