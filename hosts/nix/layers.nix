# A role's defences and workloads, as three layers over its base image or its microVM.
# A kit with other entries shares the base and the core layer, and a changed source rebuilds only the last layer.
{
  lib,
  erofs-utils,
  python3,
  runCommand,
  writeClosure,
  writeShellScriptBin,
  build, # the role's config.tollgate.build
  names, # the kit's entries
}:
let
  inherit (lib.importTOML ../conventions.toml) builds;

  base = build.contentsOf [ ];
  core = build.contentsOf build.catalogue.base.entries;
  all = build.contentsOf names;

  # A layer or disk holds its own copy of every store path that it names.
  selfContained = {
    __structuredAttrs = true;
    unsafeDiscardReferences.out = true;
  };

  layer =
    name:
    {
      roots,
      below,
      files ? "",
    }:
    runCommand "tollgate-layer-${name}" selfContained ''
      mkdir layer
      cd layer
      ${files}
      sh ${./pack-layer.sh} ${writeClosure roots} ${writeClosure below} $out
    '';

  inCore = [
    base.programs
    core.programs
    core.opt
  ];
  tars = lib.mapAttrs layer {
    core = {
      roots = inCore;
      below = [ base.programs ];
    };
    programs = {
      roots = [ all.programs ];
      below = inCore;
    };
    builds = {
      roots = [ all.opt ];
      below = inCore ++ [ all.programs ];
      files = ''
        mkdir -p .${dirOf builds}
        ln -s ${all.opt} .${builds}
        ln -s ${all.programs} .${builds}-programs
      '';
    };
  };

  disks = lib.mapAttrs (
    name: tar:
    runCommand "tollgate-layer-${name}.erofs" selfContained ''
      ${erofs-utils}/bin/mkfs.erofs --quiet ${toString (import ./erofs-flags.nix)} -T 0 --tar=f $out ${tar}/*
    ''
  ) tars;
  drives = lib.mapAttrsToList (
    name: disk:
    "-drive if=none,id=layer-${name},format=raw,readonly=on,file=${disk}"
    + " -device virtio-blk-pci,drive=layer-${name},serial=layer-${name}"
  ) disks;
in
{
  inherit (all) packages;

  # The OCI layout of base-image.nix, with the layers.
  image =
    base:
    runCommand "tollgate-oci"
      {
        passthru = tars // {
          inherit base;
        };
      }
      ''
        ${python3.interpreter} ${./add_layers.py} ${base} $out ${all.programs}/bin \
          ${tars.core}/* ${tars.programs}/* ${tars.builds}/*
      '';

  # A microvm.nix runner, with the layers as disks. mount-layers.sh mounts them.
  runner =
    base:
    writeShellScriptBin "microvm-run" ''
      export TOLLGATE_QEMU_ARGS="${toString drives} ''${TOLLGATE_QEMU_ARGS-}"
      exec ${base}/bin/microvm-run "$@"
    ''
    // disks;
}
