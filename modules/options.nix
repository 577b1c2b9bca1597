# The tollgate.* options. catalogue.nix fills them in.
{ lib, ... }:
let
  inherit (lib)
    literalExpression
    literalMD
    mkOption
    types
    ;

  entries =
    what: packagesAre:
    mkOption {
      description = "The ${what}s of the catalogue and of {option}`tollgate.extensions`.";
      default = { };
      type = types.attrsOf (
        types.submodule {
          options = {
            enable = mkOption {
              type = types.bool;
              default = false;
              defaultText = literalMD "`true`, unless it is heavy and not in {option}`tollgate.include`";
              description = "Whether the kit holds this ${what}.";
            };
            packages = mkOption {
              type = types.listOf types.package;
              default = [ ];
              defaultText = literalMD "the entry's `packages.nix`";
              description = "Packages whose programs are on ${packagesAre} `PATH`.";
            };
            build = mkOption {
              type = types.nullOr types.package;
              default = null;
              defaultText = literalMD "the output of the entry's `build`";
              description = "What the roles have at {file}`/opt/tollgate/NAME`.";
            };
          };
        }
      );
    };

  derived =
    type: description:
    mkOption {
      inherit type description;
      readOnly = true;
    };
in
{
  options.tollgate = {
    role = derived (types.enum [
      "client"
      "security"
      "server"
    ]) "The role, which the imported module sets.";

    extensions = mkOption {
      type = types.listOf types.path;
      default = [ ];
      example = literalExpression "[./my-defence.nix]";
      description = "Files that add defences, workloads, platforms and suites, as `--with` does.";
    };

    requestedExtensions = mkOption {
      type = types.listOf types.path;
      default = [ ];
      internal = true;
      description = "A run's `--with` files. Their entries count as heavy, so a broken entry fails only the runs that use it.";
    };

    include = mkOption {
      type = types.listOf types.str;
      default = [ ];
      example = [ "snort" ];
      description = "Defences, workloads and platforms to build into every kit from the start, even if they are heavy.";
    };

    preinstalled = mkOption {
      type = types.listOf types.str;
      internal = true;
      description = "The defences and workloads in the system itself. A microVM gets them from layers instead.";
    };

    settings = mkOption {
      type = types.attrsOf (
        types.attrsOf (
          types.oneOf [
            types.bool
            types.int
            types.float
            types.str
            types.path
          ]
        )
      );
      default = { };
      example = {
        suricata.queues = 2;
        link.mtu = 9000;
      };
      description = "Defaults for `--set NAME.PARAM=VALUE`.";
    };

    packages = mkOption {
      type = types.listOf types.package;
      default = [ ];
      example = literalExpression "[pkgs.tcpdump]";
      description = "Further packages for the role's `PATH`. They win over the catalogue's programs of the same name.";
    };

    managementInterface = mkOption {
      type = types.nonEmptyStr;
      default = "eth0";
      description = "The NIC on which a qcow2 or raw image asks for an address and accepts SSH. It is never a measured link.";
    };

    defences = entries "defence" "the role's";
    workloads = entries "workload" "the role's";
    platforms = entries "platform" "the harness's";

    build = {
      catalogue = derived types.raw "The catalogue with the extensions, as plain data.";
      agent = derived (types.listOf types.str) "The command that starts the agent.";
      packages = derived (types.listOf types.package) "Every package of the role.";
      programs = derived types.package "Their programs, in {file}`bin`.";
      opt = derived types.package "The contents of {file}`/opt/tollgate`.";
      contentsOf = derived types.raw "A function from names of entries to `packages`, `programs` and `opt` with those alone.";
    };
  };
}
