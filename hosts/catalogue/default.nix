# Every definition, as plain Nix data: it needs no nixpkgs. `extensions` are users' files of the same shape.
{
  extensions ? [ ],
  load ? import,
}:
let
  inherit (builtins)
    attrNames
    concatMap
    elem
    filter
    foldl'
    head
    isAttrs
    isFunction
    listToAttrs
    mapAttrs
    match
    readDir
    ;

  folders = {
    defences = ../../modules/defences;
    workloads = ../../benches/workloads;
    suites = ../../benches/suites;
    platforms = ../platforms;
  };

  withOrigin =
    file: kind: name: entry:
    if isAttrs entry then
      entry // { origin = toString file; }
    else
      throw "${toString file}: ${kind}.${name} has to be an attribute set, not a ${builtins.typeOf entry}";

  readFolder =
    kind: folder:
    listToAttrs (
      concatMap (
        file:
        let
          stem = match "(.*)\\.nix" file;
          path = folder + "/${file}";
        in
        if stem == null then
          [ ]
        else
          [
            {
              name = head stem;
              value = withOrigin path kind (head stem) (import path);
            }
          ]
      ) (attrNames (readDir folder))
    );

  extend =
    known: file:
    let
      extension = load file;
      strays = filter (kind: !folders ? ${kind}) (attrNames extension);
      add =
        kind: entries:
        let
          added = extension.${kind} or { };
          # In --set NAME.PARAM, NAME may be a defence, a workload or a setting, so their names must differ.
          taken =
            if
              elem kind [
                "defences"
                "workloads"
              ]
            then
              known.defences // known.workloads // settings // { control = { }; }
            else
              entries;
          clashes = filter (
            name: taken ? ${name} || kind == "workloads" && (extension.defences or { }) ? ${name}
          ) (attrNames added);
        in
        if !isAttrs added then
          throw "${toString file}: ${kind} has to be an attribute set, not a ${builtins.typeOf added}"
        else if clashes != [ ] then
          throw "${toString file}: ${kind}.${head clashes}: that name is taken; choose another"
        else
          entries
          // mapAttrs (
            name: entry:
            (if kind == "workloads" then import ./image.nix name else entry: entry) (
              withOrigin file kind name entry
            )
          ) added;
    in
    if isFunction extension || !isAttrs extension then
      throw "${toString file}: the file has to be an attribute set, such as { defences.mine = { ... }; }"
    else if strays != [ ] then
      throw "${toString file}: unknown field '${head strays}'; a file holds ${builtins.concatStringsSep ", " (attrNames folders)}"
    else
      mapAttrs add known;

  settings = import ../settings.nix;
  declared = foldl' extend (mapAttrs readFolder folders) extensions;
  expanded = mapAttrs (kind: import ./variants.nix kind) declared;
in
expanded
// {
  platforms = mapAttrs (import ./platforms.nix) expanded.platforms;
  inherit settings;
  base = import ../base.nix;
  configurations = import ../configurations.nix;
  topology = import ../topology.nix;
}
