# lib.mkKit: evaluates the three roles with a flake's own modules, and derives every output from them.
inputs: let
  inherit (inputs.nixpkgs) lib;
  system = "x86_64-linux";

  mkKit = {
    # The calling flake. A run that needs more than the kit holds evaluates its packages.<system>.<name> again.
    self,
    name ? "kit",
    modules ? [],
    pkgs ? inputs.nixpkgs.legacyPackages.${system},
    # What such runs have asked for: KitRequest in benches/tollgate/kit.py.
    requests ? [],
    revision ? self.rev or self.dirtyRev or null,
  } @ arguments: let
    requested = request: {
      tollgate = {
        requestedExtensions = map (file: /. + file) request.extensions;
        inherit (request) include;
      };
    };

    roles = lib.mapAttrs (_: role:
      lib.nixosSystem {
        modules =
          [
            role
            {
              nixpkgs.pkgs = pkgs;
              # No state outlives a run.
              system.stateVersion = lib.mkDefault lib.trivial.release;
            }
          ]
          ++ modules
          ++ map requested requests;
      })
    inputs.self.nixosModules;
    rolesWith = modules: lib.mapAttrs (_: role: role.extendModules {inherit modules;}) roles;

    guests = rolesWith [inputs.microvm.nixosModules.microvm ./microvm.nix];
    images = lib.mapAttrs (_: guest: guest.pkgs.callPackage ./oci.nix {contents = guest.config.tollgate.build;}) guests;
    disks = format: lib.mapAttrs (_: role: role.config.system.build.${format}) (rolesWith [inputs.nixos-generators.nixosModules.${format} ./disk.nix]);
    fromGuests = get: lib.mapAttrs (_: guest: get guest.config) guests;
    security = guests.security.config;

    harness = pkgs.python3.pkgs.callPackage ./harness.nix {};
    python = pkgs.python3.withPackages (_: [harness]);

    data = import ./manifest.nix {
      inherit lib images rebuild revision;
      machines = import ./machines.nix {inherit lib guests;};
    };
    # Equal for two evaluations of this kit unless an input was overridden in between.
    pins = lib.mapAttrs (_: input: input.narHash) {inherit (inputs) self nixpkgs microvm;};
    recipe = pkgs.writeText "tollgate-recipe.json" (builtins.toJSON {
      flake = "path:${self.sourceInfo.outPath}" + lib.optionalString (subfolder != "") "?dir=${lib.escapeURL subfolder}";
      inherit system name pins requests revision;
    });
    subfolder = lib.removePrefix "/" (lib.removePrefix self.sourceInfo.outPath self.outPath);
    rebuild = [python.interpreter "${./rebuild.py}" "${pkgs.nix}/bin" "${./rebuild.nix}" "${recipe}"];

    manifest =
      if requests != [] || self.packages.${system}.${name}.manifest or null == data
      then pkgs.writeText "tollgate-kit.json" (builtins.toJSON data)
      else throw "mkKit: the flake has to export this kit as packages.${system}.${name}, or pass the `name` that it has there.";

    tollgate = pkgs.callPackage ./wrapper.nix {inherit harness manifest python;};

    app = description: package: {
      type = "app";
      program = lib.getExe package;
      meta = {inherit description;};
    };
    configurations = import ../configurations.nix;
    benches = lib.mapAttrs (config: _:
      pkgs.writeShellScriptBin "bench-${config}" ''exec ${lib.getExe tollgate} run ${config} "$@"'')
    (configurations // {all = null;});
    prefixed = prefix: lib.mapAttrs' (name: lib.nameValuePair "${prefix}-${name}");

    kit = lib.lazyDerivation {
      derivation = manifest;
      passthru = {
        inherit pins;
        manifest = data;
        extend = more: mkKit (arguments // more);

        nixosConfigurations = guests;

        packages =
          {
            inherit harness tollgate;
            ${name} = kit;
            default = tollgate;
            inherit (security.boot.kernelPackages) kernel;
            sniffer = security.tollgate.defences.sniffer.build;
            kmod = security.tollgate.defences.kmod.build;
          }
          // prefixed "oci" images
          // prefixed "vm" (fromGuests (config: config.microvm.declaredRunner))
          // prefixed "store-disk" (fromGuests (config: config.microvm.storeDisk))
          // prefixed "qcow2" (disks "qcow")
          // prefixed "raw" (disks "raw");

        apps =
          {default = app harness.meta.description tollgate;}
          // prefixed "bench" (lib.mapAttrs (config: app "Measures ${configurations.${config} or "B1 to B8"}") benches);

        checks = import ../../checks/nixos {
          inherit pkgs python tollgate;
          benches = removeAttrs benches ["all"];
        };
      };
    };
  in
    kit;
in
  mkKit
