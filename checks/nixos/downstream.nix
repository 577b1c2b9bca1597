# What a downstream flake sets has to reach the run. Evaluation alone decides these.
{
  pkgs,
  kit,
  tollgate,
}:
let
  inherit (pkgs) lib;

  self = {
    inherit (tollgate) outPath sourceInfo;
  }
  // (import ../../examples/template/flake.nix).outputs { inherit self tollgate; };
  template = self.packages.x86_64-linux.kit;
  inherit (template) manifest;
  security = template.nixosConfigurations.security.config;

  faulty = kit.nixosConfigurations.client.extendModules {
    modules = [
      {
        tollgate.include = [ "snot" ];
        tollgate.settings.link.mut = 9000;
      }
    ];
  };
  refusals = map (failed: failed.message) (
    lib.filter (check: !check.assertion) faulty.config.assertions
  );

  expectations = {
    "a setting reaches the manifest" = manifest.settings == { "iperf3-tcp.streams" = 4; };
    "an extension's defence is in the kit" = lib.elem "string-match" manifest.contents;
    "an extension keeps its neighbours" = lib.hasSuffix "/examples/template/string-match.nix" (
      lib.head manifest.extensions
    );
    "the guest kernel reaches the manifest" = lib.hasPrefix "6.12." manifest.machines.vm.kernel;
    "the kernel module follows the guest kernel" =
      security.tollgate.defences.kmod.build.drvPath != kit.packages.kmod.drvPath;
    "the sniffer does not" =
      security.tollgate.defences.sniffer.build.drvPath == kit.packages.sniffer.drvPath;
    "the kit has another hash" = manifest.hash != kit.manifest.hash;
    "an unknown name is refused" =
      lib.any (lib.hasPrefix "tollgate.include: there is no 'snot'.") refusals;
    "an unknown parameter is refused" =
      lib.any (lib.hasPrefix "tollgate.settings.link: there is no 'mut'.") refusals;
  };
in
builtins.seq template.drvPath (import ./expect.nix pkgs expectations)
