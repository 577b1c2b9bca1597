# Heavy entries are in no other output, so a misspelt package of theirs would show only in a user's run.
{ pkgs, kit }:
let
  inherit (pkgs) lib;
  guest = kit.nixosConfigurations.server;
  inherit (guest.config.tollgate) defences workloads platforms;
  cfg =
    (guest.extendModules {
      modules = [ { tollgate.include = lib.attrNames (defences // workloads // platforms); } ];
    }).config.tollgate;
  derivations = [
    cfg.build.programs
    cfg.build.opt
  ]
  ++ lib.concatMap (platform: platform.packages) (lib.attrValues cfg.platforms);
in
builtins.deepSeq (map (drv: drv.drvPath) derivations) pkgs.emptyFile
