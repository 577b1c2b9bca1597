# The lowest layers of a role's OCI image: the agent and the base programs, with no defence or workload.
# Nothing in it names the role, so roles with equal contents share one.
{
  dockerTools,
  iana-etc,
  runCommand,
  skopeo,
  writeTextDir,
  build, # the role's config.tollgate.build
}:
let
  stream = dockerTools.streamLayeredImage {
    name = "tollgate";
    tag = "latest";
    # container-in-vm attaches each layer as a disk.
    maxLayers = 2;
    contents = [
      dockerTools.binSh
      dockerTools.usrBinEnv
      (dockerTools.fakeNss.override { extraGroupLines = [ "nogroup:x:65534:" ]; })
      (writeTextDir "etc/hosts" "127.0.0.1 localhost\n")
      iana-etc
    ];
    extraCommands = ''
      mkdir -p dev opt proc root run sys var/lib var/log
      mkdir -m 1777 tmp var/tmp
      ln -s ../run var/run
    '';
    config = {
      Entrypoint = build.agent;
      Env = [ "PATH=${(build.contentsOf [ ]).programs}/bin" ];
    };
  };
in
runCommand "tollgate-base-image"
  {
    nativeBuildInputs = [ skopeo ];
    # The image holds its own copy of every store path that it names.
    __structuredAttrs = true;
    unsafeDiscardReferences.out = true;
  }
  ''
    ${stream} > image.tar
    skopeo --insecure-policy --tmpdir "$TMPDIR" copy --dest-oci-accept-uncompressed-layers \
      docker-archive:image.tar oci:$out:tollgate
  ''
