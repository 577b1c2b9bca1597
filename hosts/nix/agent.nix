# The agent alone, so that a change to the harness rebuilds no image.
{
  lib,
  python,
  runCommand,
  toPythonModule,
}:
let
  source = lib.fileset.toSource {
    root = ../../benches/agent;
    fileset = lib.fileset.fileFilter (file: file.hasExt "py") ../../benches/agent;
  };
in
toPythonModule (
  runCommand "tollgate-agent" { } ''
    mkdir -p $out/${python.sitePackages}
    cp -r --no-preserve=mode ${source}/tollgate_agent $out/${python.sitePackages}
    ${python.interpreter} -m compileall -q --invalidation-mode unchecked-hash $out
  ''
)
