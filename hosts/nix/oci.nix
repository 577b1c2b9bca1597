# A role as an OCI layout. Nothing in it names the role, so roles with equal contents share one image.
{
  dockerTools,
  iana-etc,
  runCommand,
  skopeo,
  writeTextDir,
  contents, # the role's config.tollgate.build
}:
let
  stream = dockerTools.streamLayeredImage {
    name = "tollgate";
    tag = "latest";
    # container-in-vm attaches each layer as a disk.
    maxLayers = 6;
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
      ln -s ${contents.opt} opt/tollgate
    '';
    config = {
      Entrypoint = contents.agent;
      Env = [ "PATH=${contents.programs}/bin" ];
    };
  };
in
runCommand "tollgate-oci"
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
