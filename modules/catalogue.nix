# Fills in the tollgate.* options from the catalogue, and derives the role's contents from their final values.
{
  config,
  lib,
  pkgs,
  ...
}:
let
  cfg = config.tollgate;
  catalogue = import ../hosts/catalogue {
    extensions = lib.unique (cfg.extensions ++ cfg.requestedExtensions);
  };
  lookUp = import ../hosts/nix/look-up.nix pkgs;
  package =
    where: name:
    let
      found = lookUp where name;
    in
    if lib.isDerivation found then
      found
    else
      throw "${where}: ${lib.generators.toPretty { } name} is not a package.";
  python = pkgs.python3.withPackages (ps: [ (ps.callPackage ../hosts/nix/agent.nix { }) ]);

  defaults =
    kind: name: entry:
    let
      where = "${entry.origin}: ${kind}.${name}";
      packagesOf = field: owner: map (package "${where}.${field}") owner.packages.nix or [ ];
      heavy =
        entry.heavy or false
        || lib.elem entry.origin (map toString (lib.subtractLists cfg.extensions cfg.requestedExtensions));
    in
    lib.mapAttrs (_: lib.mkDefault) {
      enable = !heavy || lib.elem name cfg.include;
      packages = packagesOf "packages.nix" entry;
      build =
        if entry ? variantOf then
          cfg.${kind}.${entry.variantOf}.build
        else if entry ? build then
          pkgs.callPackage ../hosts/nix/build.nix {
            inherit name where;
            inherit (entry.build) sources script;
            inputs = packagesOf "build.packages.nix" entry.build;
            kernelPackages = if entry.build.kernel or false then config.boot.kernelPackages else null;
          }
        else
          null;
    };

  entries = cfg.defences // cfg.workloads;
  originalOf = name: (catalogue.defences // catalogue.workloads).${name}.variantOf or name;

  contentsOf =
    names:
    let
      chosen = lib.filterAttrs (name: entry: lib.elem name names && entry.enable) entries;
      packages = lib.unique (
        cfg.packages
        ++ [ python ]
        ++ map (package "hosts/base.nix") catalogue.base.packages.nix
        ++ lib.concatMap (entry: entry.packages) (lib.attrValues chosen)
      );
    in
    {
      inherit packages;
      programs = pkgs.buildEnv {
        name = "tollgate-programs";
        # With equal priorities, the first package that has a program wins, as on a PATH.
        paths = map (package: lib.setPrio lib.meta.defaultPriority (lib.getBin package)) packages;
        ignoreCollisions = true;
        pathsToLink = [ "/bin" ];
      };
      opt = pkgs.linkFarm "tollgate-opt" (
        lib.concatMapAttrs (
          name: entry: lib.optionalAttrs (entry.build != null) { ${originalOf name} = entry.build; }
        ) chosen
      );
    };
in
{
  tollgate = {
    defences = lib.mapAttrs (defaults "defences") catalogue.defences;
    workloads = lib.mapAttrs (defaults "workloads") catalogue.workloads;
    platforms = lib.mapAttrs (defaults "platforms") catalogue.platforms;

    preinstalled = lib.mkDefault (lib.attrNames entries);

    build = {
      inherit catalogue contentsOf;
      inherit (contentsOf (lib.attrNames entries)) packages programs opt;
      agent = [
        python.interpreter
        "-m"
        "tollgate_agent"
      ];
    };
  };
}
