"""The lists in docs/operators.md, from what the core and the providers register."""

import json
import textwrap
from collections.abc import Iterable

import onnx

from support.cli import PROVIDER_PATH, SOURCE_DIR, STAND_IN_FOLDER, weft

PATH = SOURCE_DIR / "docs/operators.md"
BEGIN = "<!-- scripts/operator-page writes from here -->\n"
END = "<!-- to here -->\n"


def registered() -> dict[str, set[str]]:
    """The operators of "core", "cpu-blas" and "cuda", without those of the weft domain."""
    search = {"WEFT_PROVIDER_PATH": f"{STAND_IN_FOLDER}:{PROVIDER_PATH}"}
    listing = json.loads(weft("providers", "--json", env=search).stdout)
    entries = {entry["name"]: entry for entry in listing["providers"]} | {"core": listing["core"]}
    return {
        name: {op for op in entries[name]["operators"] if not op.startswith("weft::")}
        for name in ("core", "cpu-blas", "cuda")
    }


def section(title: str, operators: Iterable[str]) -> str:
    """A paragraph for each domain."""
    domains: dict[str, list[str]] = {}
    for name in sorted(operators, key=str.lower):
        domain, _, op = name.rpartition("::")
        domains.setdefault(domain, []).append(f"`{op}`")
    paragraphs = [
        textwrap.fill((f"Of {domain}: " if domain else "") + " ".join(ops), 100)
        for domain, ops in sorted(domains.items())
    ]
    return "\n\n".join([f"### {title}", *paragraphs])


def generated() -> str:
    """The whole page."""
    core, cpu, cuda = registered().values()
    standard = {
        f"{schema.domain}::{schema.name}".removeprefix("::")
        for schema in onnx.defs.get_all_schemas()
    }
    sections = [
        section("The core", core - cpu),
        section("cpu-blas and cuda", cpu & cuda),
        section("cpu-blas alone", cpu - cuda),
        section("Not supported", standard - core - cpu),
    ]
    before, rest = PATH.read_text(encoding="utf-8").split(BEGIN)
    return before + BEGIN + "\n" + "\n\n".join(sections) + "\n\n" + END + rest.split(END)[1]


if __name__ == "__main__":
    PATH.write_text(generated(), encoding="utf-8")
