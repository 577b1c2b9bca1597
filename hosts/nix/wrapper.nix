# The `tollgate` command, bound to one kit.
{
  lib,
  installShellFiles,
  makeBinaryWrapper,
  nix,
  runCommand,
  harness,
  manifest,
  python, # has the harness, so that it can start its own interpreter again under sudo
}:
runCommand "tollgate-${harness.version}"
  {
    nativeBuildInputs = [
      installShellFiles
      makeBinaryWrapper
    ];
    inherit (harness) version;
    meta = { inherit (harness.meta) description license mainProgram; };
  }
  ''
    makeWrapper ${python}/bin/tollgate $out/bin/tollgate \
      --set TOLLGATE_KIT ${manifest} \
      --prefix PATH : ${lib.makeBinPath [ nix ]}

    for shell in bash fish zsh; do
      installShellCompletion --cmd tollgate --$shell <(_TOLLGATE_COMPLETE=''${shell}_source $out/bin/tollgate)
    done
  ''
