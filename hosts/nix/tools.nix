# For working on Tollgate: the shell, the formatter, and the checks that boot nothing.
{
  pkgs,
  kit,
}:
let
  inherit (kit.packages) harness sniffer;

  python = pkgs.python3.withPackages (
    ps:
    harness.dependencies
    ++ [
      ps.hatchling
      ps.mypy
      ps.pandas-stubs
      ps.pytest
      ps.scipy-stubs
    ]
  );
  # The implementation that hosts without Nix get from crates.io.
  nixfmt = pkgs.nixfmt-rs;
  linters = [
    nixfmt
    pkgs.deadnix
    pkgs.llvmPackages_19.clang-tools
    pkgs.ruff
    pkgs.shellcheck
  ];
  testTools = [
    python
    pkgs.git
    pkgs.nix
    pkgs.pkg-config
    pkgs.suricata
    pkgs.util-linux
  ];
  sourcePath = "export PYTHONPATH=$PWD/analysis:$PWD/benches:$PWD/benches/agent:$PWD/hosts/debian";

  check =
    name: attributes: script:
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
in
{
  lint = check "lint" {
    nativeBuildInputs = linters ++ [
      python
      pkgs.git
    ];
  } "checks/lint";

  unit = check "unit" {
    nativeBuildInputs = testTools;
    inherit (sniffer) buildInputs hardeningDisable;
  } "pytest -m 'not live'";

  shell = pkgs.mkShell {
    packages = linters ++ testTools ++ [ pkgs.perf ];
    inputsFrom = [ sniffer ];
    inherit (sniffer) hardeningDisable;
    shellHook = sourcePath;
  };

  formatter = pkgs.nixfmt-tree.override { nixfmtPackage = nixfmt; };
}
