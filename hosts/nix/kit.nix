# lib.mkKit: evaluates the three roles with a flake's own modules. The result is the manifest, with the
# flake outputs that go with it as attributes.
inputs:
let
  inherit (inputs.nixpkgs) lib;
  system = "x86_64-linux";

  # Equal in two evaluations of a flake unless an input was overridden in one.
  pins = lib.mapAttrs (_: input: input.narHash) { inherit (inputs) self nixpkgs microvm; };

  requested = request: {
    tollgate = {
      requestedExtensions = map (file: /. + file) request.extensions;
      inherit (request) include;
    };
  };

  mkKit =
    {
      # The calling flake. A run that needs more than the kit holds evaluates its packages.<system>.<name> again.
      self,
      name ? "kit",
      modules ? [ ],
      pkgs ? inputs.nixpkgs.legacyPackages.${system},
      # What such runs have asked for: KitRequest in benches/tollgate/kits/kit.py.
      requests ? [ ],
      revision ? self.rev or self.dirtyRev or null,
    }@arguments:
    let
      systems = import ./systems.nix {
        inherit inputs pkgs;
        modules = modules ++ map requested requests;
      };
      harness = pkgs.python3.pkgs.callPackage ./harness.nix { };
      python = pkgs.python3.withPackages (_: [ harness ]);

      subfolder = lib.removePrefix "/" (lib.removePrefix self.sourceInfo.outPath self.outPath);
      recipe = pkgs.writeText "tollgate-recipe.json" (
        builtins.toJSON {
          flake =
            "path:${self.sourceInfo.outPath}"
            + lib.optionalString (subfolder != "") "?dir=${lib.escapeURL subfolder}";
          inherit
            system
            name
            pins
            requests
            revision
            ;
        }
      );

      data = import ./manifest.nix {
        inherit lib revision;
        inherit (systems) images machines;
        rebuild = [
          python.interpreter
          "${./rebuild.py}"
          "${pkgs.nix}/bin"
          "${./rebuild.nix}"
          "${recipe}"
        ];
      };

      manifest =
        if requests != [ ] || self.packages.${system}.${name}.manifest or null == data then
          pkgs.writeText "tollgate-kit.json" (builtins.toJSON data)
        else
          throw "mkKit: the flake has to export this kit as packages.${system}.${name}, or pass the `name` that it has there.";

      outputs = import ./outputs.nix {
        inherit (data) path;
        inherit
          harness
          manifest
          pkgs
          python
          systems
          ;
      };

      kit = lib.lazyDerivation {
        derivation = manifest;
        passthru = outputs // {
          packages = outputs.packages // {
            ${name} = kit;
          };
          manifest = data;
          extend = more: mkKit (arguments // more);
          inherit pins;
        };
      };
    in
    kit;
in
mkKit
