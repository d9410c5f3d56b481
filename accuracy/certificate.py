"""The stored certificates: reading them, and telling whether they still describe a kernel."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .contract import contract_of, ufunc_of
from .files import write_json
from .formats import Format
from .result import plain

SHIPPED = Path(__file__).parent / "certificates"
FORMAT_VERSION = 1

Entry = dict[str, Any]
"""What is certified of one function in one type."""


def read(name: str, folder: Path = SHIPPED) -> dict[str, Entry]:
    """A function's entries by type; none if it has no certificate."""
    path = folder / f"{name}.json"
    if not path.exists():
        return {}
    try:
        document = json.loads(path.read_bytes())
        if (version := document["format"]) != FORMAT_VERSION:
            raise ValueError(f"its format is {version!r}, and only {FORMAT_VERSION} is known")
        return {dtype: dict(entry) for dtype, entry in dict(document["types"]).items()}
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} cannot be read as a certificate: {error}") from error


def store(name: str, fmt: Format, entry: Entry, folder: Path) -> None:
    entries = dict(sorted((read(name, folder) | {fmt.name: entry}).items()))
    document = {"format": FORMAT_VERSION, "function": name, "types": entries}
    write_json(folder / f"{name}.json", document)


def identity(kernel: Any, fmt: Format) -> Entry:
    """What a certificate is about: the kernel's operations, and what it declares."""
    contract = asdict(contract_of(kernel, fmt))
    if contract["bounds"]:
        contract["bounds"] = [plain(end) for end in contract["bounds"]]
    return {"fingerprint": kernel.fingerprint(fmt.dtype), "contract": contract}


def staleness(kernel: Any, fmt: Format, folder: Path = SHIPPED) -> str | None:
    """Why the certificate does not apply to this kernel, or None if it does."""
    entry = read(kernel.name, folder).get(fmt.name)
    if entry is None:
        return "there is no certificate"
    for key, value in identity(kernel, fmt).items():
        if entry.get(key) != value:
            return f"the kernel's {key} has changed since it was certified"
    return None


def output_digest(kernel: Any, fmt: Format) -> str:
    from .digest import digest  # loads Numba, which reading a certificate does not need

    return digest(ufunc_of(kernel), kernel.arity, fmt, f"{kernel.name} {fmt.name} digest")


def verify(kernel: Any, fmt: Format, folder: Path = SHIPPED) -> str | None:
    """Why the certificate does not hold on this machine, or None if it does. Needs no oracle."""
    if reason := staleness(kernel, fmt, folder):
        return reason
    certified = read(kernel.name, folder)[fmt.name].get("digest")
    if (found := output_digest(kernel, fmt)) != certified:
        return f"the outputs differ from the certified ones: digest {found}, not {certified}"
    return None
