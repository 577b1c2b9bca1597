# Refuses tollgate.* values that the catalogue has no place for.
{
  config,
  lib,
  ...
}:
let
  cfg = config.tollgate;
  inherit (cfg.build) catalogue;
  show = lib.generators.toPretty { multiline = false; };

  among = option: known: name: {
    assertion = known ? ${name};
    message = "${option}: there is no '${name}'. Known: ${lib.concatStringsSep ", " (lib.attrNames known)}.";
  };

  nixTypes = {
    float = [
      "int"
      "float"
    ];
    file = [
      "path"
      "string"
    ];
    path = [
      "path"
      "string"
    ];
  };

  fits =
    option: param: value:
    let
      type = param.type or (builtins.typeOf param.default);
      wanted =
        if !lib.elem (builtins.typeOf value) (nixTypes.${type} or [ type ]) then
          "of type ${type}"
        else if param ? choices && !lib.elem value param.choices then
          "one of ${show param.choices}"
        else if param ? min && value < param.min then
          "at least ${show param.min}"
        else if param ? max && value > param.max then
          "at most ${show param.max}"
        else
          null;
    in
    {
      assertion = wanted == null;
      message = "${option} is ${show value}, but has to be ${wanted}.";
    };

  settable = catalogue.settings // catalogue.defences // catalogue.workloads;
  setting =
    name: key: value:
    let
      params = settable.${name}.params or { };
    in
    if !settable ? ${name} then
      among "tollgate.settings" settable name
    else if !params ? ${key} then
      among "tollgate.settings.${name}" params key
    else
      fits "tollgate.settings.${name}.${key}" params.${key} value;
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
