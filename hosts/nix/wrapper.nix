# The `tollgate` command, bound to one kit.
{
  lib,
  installShellFiles,
  makeBinaryWrapper,
  openssh,
  runCommand,
  harness,
  manifest,
  path, # the manifest's: planning and `doctor` call these programs too
  python, # an environment with the harness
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
    # The host's own ssh comes first, because it knows the host's accounts and configuration.
    makeWrapper ${python}/bin/tollgate $out/bin/tollgate \
      --set TOLLGATE_KIT ${manifest} \
      --prefix PATH : ${lib.concatStringsSep ":" path} \
      --suffix PATH : ${lib.makeBinPath [ openssh ]}

    for shell in bash fish zsh; do
      installShellCompletion --cmd tollgate --$shell <(_TOLLGATE_COMPLETE=''${shell}_source $out/bin/tollgate)
    done
  ''
