"""Writes an OCI image layout."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from tollgate import cache
from tollgate.kits.images import Layer
from tollgate.model.conventions import BUILDS
from tollgate_debian import sandbox

MEDIA = "application/vnd.oci.image."


def image(role: str, layers: Sequence[Layer]) -> Path:
    digests = [f"sha256:{layer.blob.name}" for layer in layers]
    config = {
        "architecture": "amd64",
        "os": "linux",
        "config": {
            "Entrypoint": ["python3", "-m", "tollgate_agent"],
            "Env": [f"PATH={sandbox.PATH}", f"PYTHONPATH={BUILDS}/agent"],
            "Labels": {"tollgate.role": role},
        },
        "rootfs": {"type": "layers", "diff_ids": digests},
    }

    def fill(layout: Path) -> None:
        (blobs := layout / "blobs/sha256").mkdir(parents=True)

        def store(kind: str, document: object) -> dict[str, object]:
            data = json.dumps(document).encode()
            name = hashlib.sha256(data).hexdigest()
            (blobs / name).write_bytes(data)
            return {"mediaType": f"{MEDIA}{kind}.v1+json", "digest": f"sha256:{name}", "size": len(data)}

        for layer in layers:
            (blobs / layer.blob.name).hardlink_to(layer.blob)
        manifest = {
            "schemaVersion": 2,
            "mediaType": f"{MEDIA}manifest.v1+json",
            "config": store("config", config),
            "layers": [
                {"mediaType": f"{MEDIA}layer.v1.tar", "digest": digest, "size": layer.blob.stat().st_size}
                for digest, layer in zip(digests, layers, strict=True)
            ],
        }
        name = {"annotations": {"org.opencontainers.image.ref.name": f"tollgate-{role}"}}
        index = {"schemaVersion": 2, "manifests": [store("manifest", manifest) | name]}
        (layout / "index.json").write_text(json.dumps(index))
        (layout / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')

    return cache.entry("images", cache.digest(config), fill)
