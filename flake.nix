{
  description = "Tollgate: what a security module costs, and proof that it was protecting meanwhile";

  inputs = {
    nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";
    microvm = {
      url = "github:microvm-nix/microvm.nix";
      inputs.nixpkgs.follows = "nixpkgs";
    };
    nixos-generators = {
      url = "github:nix-community/nixos-generators";
      inputs.nixpkgs.follows = "nixpkgs";
      inputs.nixlib.follows = "nixpkgs";
    };
  };

  outputs =
    {
      self,
      nixpkgs,
      ...
    }@inputs:
    let
      system = "x86_64-linux";
      pkgs = nixpkgs.legacyPackages.${system};
      mkKit = import ./hosts/nix/kit.nix inputs;
      kit = mkKit { inherit self; };
      tools = import ./hosts/nix/tools.nix { inherit pkgs kit; };
      downstream = import ./checks/nixos/downstream.nix {
        inherit pkgs kit;
        tollgate = self;
      };
    in
    {
      lib = { inherit mkKit; };

      nixosModules = {
        client = ./modules/client.nix;
        security = ./modules/security.nix;
        server = ./modules/server.nix;
      };
      inherit (kit) nixosConfigurations;

      packages.${system} = kit.packages;
      apps.${system} = kit.apps;
      checks.${system} = kit.checks // {
        inherit (tools) lint unit;
        inherit downstream;
        closures = import ./checks/nixos/closures.nix { inherit pkgs kit; };
        heavy = import ./checks/nixos/heavy.nix { inherit pkgs kit; };
        quiet = import ./checks/nixos/quiet.nix { inherit pkgs kit; };
      };
      devShells.${system}.default = tools.shell;
      formatter.${system} = tools.formatter;

      templates.default = {
        path = ./examples/template;
        description = "A testbed with a defence of your own and another guest kernel";
      };
    };
}
