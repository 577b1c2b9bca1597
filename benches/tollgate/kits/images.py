"""Reads OCI images, and keeps their layers in the cache as folders and as disks."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tollgate import cache, programs


@dataclass(frozen=True)
class Layer:
    blob: Path  # a tar file, named by its SHA-256

    def folder(self) -> Path:
        def unpack(into: Path) -> None:
            programs.run("tar", "--extract", "--no-same-owner", "-p", "-f", self.blob, "-C", into)

        return cache.entry("layers", self.blob.name, unpack)

    def disk(self) -> Path:
        def pack(into: Path) -> None:
            options = ("--quiet", "--all-root", "-T0", "-U", "00000000-0000-0000-0000-000000000001")
            programs.run("mkfs.erofs", *options, into / "layer.erofs", self.folder())

        return cache.entry("disks", self.blob.name, pack) / "layer.erofs"


@dataclass(frozen=True)
class Image:
    layers: list[Layer]  # the lowest first
    command: list[str]
    environment: list[str]


def read(layout: Path) -> Image:
    def blob(descriptor: Any) -> Path:
        return layout.joinpath("blobs", *descriptor["digest"].split(":"))

    manifest = json.loads(blob(json.loads((layout / "index.json").read_text())["manifests"][0]).read_text())
    config = json.loads(blob(manifest["config"]).read_text())["config"]
    return Image(
        layers=[Layer(blob(layer)) for layer in manifest["layers"]],
        command=(config.get("Entrypoint") or []) + (config.get("Cmd") or []),
        environment=config.get("Env") or [],
    )
