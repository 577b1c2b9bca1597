# For working on Tollgate: the shell, the formatter, and the checks that boot nothing.
{
  pkgs,
  kit,
}: let
  inherit (pkgs) lib;
  inherit (kit.packages) harness sniffer;

  python = pkgs.python3.withPackages (ps: harness.dependencies ++ [ps.hatchling ps.mypy ps.pandas-stubs ps.pytest ps.scipy-stubs]);
  linters = [pkgs.alejandra pkgs.deadnix pkgs.llvmPackages_19.clang-tools pkgs.ruff pkgs.shellcheck];
  testTools = [python pkgs.git pkgs.nix pkgs.pkg-config pkgs.suricata pkgs.util-linux];
  sourcePath = ''export PYTHONPATH=$PWD/analysis:$PWD/benches:$PWD/benches/agent'';

  check = name: attributes: script:
    pkgs.runCommandCC "tollgate-${name}" attributes ''
      cp -r ${harness.src} source
      chmod -R u+w source
      cd source
      patchShebangs --build checks
      export HOME=$TMPDIR
      ${sourcePath}
      ${script}
      touch $out
    '';
in {
  lint = check "lint" {nativeBuildInputs = linters ++ [python pkgs.git];} "checks/lint";

  unit = check "unit" {
    nativeBuildInputs = testTools;
    inherit (sniffer) buildInputs hardeningDisable;
  } "pytest -m 'not live'";

  shell = pkgs.mkShell {
    packages = linters ++ testTools ++ [pkgs.perf];
    inputsFrom = [sniffer];
    inherit (sniffer) hardeningDisable;
    shellHook = sourcePath;
  };

  # `nix fmt` passes no path, and alejandra would then read its standard input.
  formatter = pkgs.writeShellScriptBin "format" ''exec ${lib.getExe pkgs.alejandra} "''${@:-.}"'';
}
