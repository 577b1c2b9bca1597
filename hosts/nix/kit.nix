# lib.mkKit: evaluates the three roles with a flake's own modules. The result is the manifest of the full kit,
# which holds every enabled entry, with the flake outputs that go with it as attributes.
inputs:
let
  inherit (inputs.nixpkgs) lib;
  system = "x86_64-linux";

  # Identifies the inputs, so that a later evaluation can tell if one of them was overridden.
  pins = lib.mapAttrs (_: input: input.narHash) { inherit (inputs) self nixpkgs microvm; };

  # Hashes the store paths in a value. The result does not depend on them, so nothing is built for it.
  digest = value: builtins.hashString "sha256" (builtins.toJSON value);
in
{
  # The calling flake. A run that needs more than its kit holds evaluates packages.<system>.<name> again.
  self,
  name ? "kit",
  modules ? [ ],
  pkgs ? inputs.nixpkgs.legacyPackages.${system},
}:
let
  harness = pkgs.python3.pkgs.callPackage ./harness.nix { };
  python = pkgs.python3.withPackages (_: [ harness ]);

  subfolder = lib.removePrefix "/" (lib.removePrefix self.sourceInfo.outPath self.outPath);
  flake =
    "path:${self.sourceInfo.outPath}"
    + lib.optionalString (subfolder != "") "?dir=${lib.escapeURL subfolder}";

  # `recipe` tells rebuild.nix how to make a kit with more in it.
  kitOf =
    parts: hash: recipe:
    let
      file = pkgs.writeText "tollgate-recipe.json" (
        builtins.toJSON (
          recipe
          // {
            inherit
              flake
              name
              pins
              system
              ;
            built = {
              inherit (parts.bases) images;
              runners = {
                vm = parts.bases.runners.vm or { };
              };
            };
          }
        )
      );
      manifest = import ./manifest.nix {
        inherit hash lib parts;
        inherit (recipe) revision;
        rebuild = [
          python.interpreter
          "${./rebuild.py}"
          "${pkgs.nix}/bin"
          "${./rebuild.nix}"
          "${file}"
        ];
      };
    in
    {
      inherit manifest;
      file = pkgs.writeText "tollgate-kit.json" (builtins.toJSON manifest);
    };

  systems = import ./systems.nix { inherit inputs modules pkgs; };
  partsOf =
    names:
    import ./parts.nix {
      inherit lib names;
      inherit (systems) machines;
      built = { };
    };
  entriesOf =
    guest:
    let
      cfg = guest.config.tollgate;
    in
    cfg.defences // cfg.workloads // cfg.platforms;
  fullParts = partsOf (lib.attrNames (entriesOf systems.guests.security));

  # A part of the full kit has the full kit's hash, so that the results of bench-b2 and bench-b3 can be pooled.
  recipe = {
    full = {
      inherit (fullParts) contents;
      hash = digest {
        inherit (fullParts) images runners;
        inherit (full.manifest) path settings;
      };
    };
    revision = self.rev or self.dirtyRev or null;
    requests = [ ];
  };
  full = kitOf fullParts recipe.full.hash recipe;

  # The kit for `requests`, each a KitRequest of benches/tollgate/kits/kit.py.
  extend =
    {
      built,
      full,
      requests,
      revision,
    }:
    let
      asModule = request: {
        tollgate = {
          requestedExtensions = map (file: /. + file) request.extensions;
          inherit (request) include;
        };
      };
      inherit
        (import ./systems.nix {
          inherit inputs pkgs;
          modules = modules ++ map asModule requests;
        })
        machines
        ;
      parts = import ./parts.nix {
        inherit built lib machines;
        names = [ ];
      };
      # The packages and builds of these entries, in any role.
      software =
        names:
        lib.concatMap (
          guest:
          lib.concatMap (entry: map toString (entry.packages ++ [ entry.build ])) (
            lib.attrVals names (entriesOf guest)
          )
        ) (lib.attrValues parts.guests);
      inFull = lib.partition (name: lib.elem name full.contents) parts.contents;
      added =
        lib.subtractLists (software inFull.right) (software inFull.wrong)
        ++ lib.attrValues (removeAttrs parts.runners [ "vm" ]);
      hash = if added == [ ] then full.hash else digest ([ full.hash ] ++ added);
    in
    (kitOf parts hash { inherit full requests revision; }).file;

  checked =
    kit:
    if self.packages.${system}.${name}.manifest.hash or null == recipe.full.hash then
      kit
    else
      throw "mkKit: the flake has to export this kit as packages.${system}.${name}, or pass the `name` that it has there.";

  outputs = import ./outputs.nix {
    inherit
      fullParts
      harness
      pkgs
      python
      systems
      ;
    fullKit = checked full;
    kitWith = names: checked (kitOf (partsOf names) recipe.full.hash recipe);
  };

  kit = lib.lazyDerivation {
    derivation = (checked full).file;
    passthru = outputs // {
      packages = outputs.packages // {
        ${name} = kit;
      };
      inherit (full) manifest;
      inherit extend pins;
    };
  };
in
kit
