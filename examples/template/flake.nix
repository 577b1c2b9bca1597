{
  description = "A Tollgate testbed with a defence of its own and another guest kernel";

  # Say where Tollgate is: put its URL here, or run `nix flake lock --override-input tollgate URL`.
  inputs.tollgate.url = "flake:tollgate";

  outputs =
    {
      self,
      tollgate,
    }:
    let
      kit = tollgate.lib.mkKit {
        inherit self;
        modules = [ ./testbed.nix ];
      };
    in
    {
      packages.x86_64-linux = kit.packages;
      apps.x86_64-linux = kit.apps;
    };
}
