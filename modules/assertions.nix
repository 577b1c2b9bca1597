# Refuses names in tollgate.* that the catalogue lacks. The harness checks a setting's value, as it does for --set.
{
  config,
  lib,
  ...
}:
let
  cfg = config.tollgate;
  inherit (cfg.build) catalogue;

  among = option: known: name: {
    assertion = known ? ${name};
    message = "${option}: there is no '${name}'. Known: ${lib.concatStringsSep ", " (lib.attrNames known)}.";
  };

  settable = catalogue.settings // catalogue.defences // catalogue.workloads;
  setting =
    name: key: _:
    if settable ? ${name} then
      among "tollgate.settings.${name}" settable.${name}.params or { } key
    else
      among "tollgate.settings" settable name;
in
{
  assertions =
    lib.concatMap (kind: map (among "tollgate.${kind}" catalogue.${kind}) (lib.attrNames cfg.${kind})) [
      "defences"
      "workloads"
      "platforms"
    ]
    ++ map (among "tollgate.include" (
      catalogue.defences // catalogue.workloads // catalogue.platforms
    )) cfg.include
    ++ lib.concatLists (lib.mapAttrsToList (name: lib.mapAttrsToList (setting name)) cfg.settings);
}
