# The Python package, from the same pyproject.toml as the wheel.
{
  lib,
  buildPythonPackage,
  hatchling,
  python,
}:
let
  inherit (lib.importTOML ../../pyproject.toml) project;
  named = requirement: python.pkgs.${import ./requirement-name.nix lib requirement};
in
buildPythonPackage {
  pname = project.name;
  inherit (project) version;
  pyproject = true;
  src = lib.cleanSource ../..;

  build-system = [ hatchling ];
  dependencies = map named project.dependencies;
  pythonImportsCheck = [
    "tollgate.cli"
    "tollgate.run.session"
    "tollgate_analysis"
  ];

  meta = {
    inherit (project) description;
    license = lib.getLicenseFromSpdxId project.license;
    mainProgram = "tollgate";
  };
}
