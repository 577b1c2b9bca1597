"""add_layers.py BASE OUT PATH LAYER...: copies an OCI layout, with more layers and another PATH."""

import hashlib
import json
import shutil
import sys
from pathlib import Path
from typing import Any


def main(base: Path, out: Path, path: str, layers: list[Path]) -> None:
    (blobs := out / "blobs/sha256").mkdir(parents=True)

    def blob(descriptor: Any) -> Path:
        return base.joinpath("blobs", *descriptor["digest"].split(":"))

    def store(document: object) -> dict[str, object]:
        data = json.dumps(document).encode()
        name = hashlib.sha256(data).hexdigest()
        (blobs / name).write_bytes(data)
        return {"digest": f"sha256:{name}", "size": len(data)}

    index = json.loads((base / "index.json").read_text())
    manifest = json.loads(blob(index["manifests"][0]).read_text())
    config = json.loads(blob(manifest["config"]).read_text())

    for tar in [*map(blob, manifest["layers"]), *layers]:
        (blobs / tar.name).symlink_to(tar)
    for tar in layers:
        digest, size = f"sha256:{tar.name}", tar.stat().st_size
        media_type = "application/vnd.oci.image.layer.v1.tar"
        manifest["layers"].append({"mediaType": media_type, "digest": digest, "size": size})
        config["rootfs"]["diff_ids"].append(digest)
        config["history"].append({"created": config["created"]})
    config["config"]["Env"] = [f"PATH={path}"]

    manifest["config"] |= store(config)
    index["manifests"][0] |= store(manifest)
    (out / "index.json").write_text(json.dumps(index))
    shutil.copy(base / "oci-layout", out)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], [*map(Path, sys.argv[4:])])
