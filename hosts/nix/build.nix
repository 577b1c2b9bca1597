# The `build` of a catalogue entry.
{
  lib,
  stdenv,
  nukeReferences,
  pkg-config,
  removeReferencesTo,
  runCommand,
  writeText,
  name,
  where, # the entry's file and name, for messages
  sources,
  script,
  inputs,
  kernelPackages, # null unless the entry builds against the guest's kernel
}:
let
  forKernel = kernelPackages != null;
  inherit (kernelPackages) kernel kernelModuleMakeFlags;
  kernelTree = "${kernel.dev}/lib/modules/${kernel.modDirVersion}/build";

  # kernelModuleMakeFlags select an unwrapped compiler, which cannot link the programs that the same script may build.
  # So they stay out of the environment. $KDIR mirrors the kernel's tree, with a GNUmakefile that adds them.
  kdir = runCommand "kdir-${kernel.modDirVersion}" { } ''
    mkdir $out
    find ${kernelTree}/ -mindepth 1 -maxdepth 1 -exec ln -s -t $out {} +
    ln -s ${writeText "GNUmakefile" ''
      .PHONY: kbuild $(MAKECMDGOALS)
      kbuild: ; $(MAKE) -C ${kernelTree} ${toString kernelModuleMakeFlags} $(MAKECMDGOALS)
      $(MAKECMDGOALS): kbuild ; @:
    ''} $out/GNUmakefile
  '';

  copy =
    source:
    let
      stored = builtins.path {
        path = source;
        name = "source";
        filter = path: _: baseNameOf path != ".git";
      };
    in
    lib.throwIfNot (builtins.pathExists source)
      "${where}.build.sources: ${toString source} does not exist"
      "cp -r ${stored} ${lib.escapeShellArg "./${baseNameOf source}"}";
in
stdenv.mkDerivation {
  name = "tollgate-${name}" + lib.optionalString forKernel "-${kernel.modDirVersion}";

  nativeBuildInputs = [
    pkg-config
    removeReferencesTo
  ]
  ++ lib.optionals forKernel (kernel.moduleBuildDependencies ++ [ nukeReferences ]);
  # Without strictDeps, tools among these are on the PATH too, after the C compiler.
  buildInputs = inputs;
  env = {
    # Clang's wrapper passes flags that mean nothing for eBPF, and -Werror would stop at them.
    NIX_CFLAGS_COMPILE = "-Wno-unused-command-line-argument";
  }
  // lib.optionalAttrs forKernel { KDIR = kdir; };

  # The script's own flags decide what is measured, as on the Debian source. Clang also refuses several of
  # nixpkgs' hardening flags for eBPF.
  hardeningDisable = [ "all" ];

  unpackPhase = ''
    mkdir sources
    cd sources
    ${lib.concatMapStringsSep "\n" copy sources}
    chmod -R u+w .
    patchShebangs --build .
  '';
  dontConfigure = true;
  dontBuild = true;
  installPhase = ''
    mkdir $out
    MAKEFLAGS=-j$NIX_BUILD_CORES sh -ec ${lib.escapeShellArg script}
  '';

  # $out stays as the script laid it out, because the entry's commands name paths in it.
  dontMoveSbin = true;
  dontMoveLib64 = true;
  dontCheckForBrokenSymlinks = true;
  # Stripping would take the BTF out of eBPF objects.
  stripExclude = [ "*.o" ];
  # Modules and eBPF objects name their header files, which would pull the kernel's sources or Clang into the images.
  postFixup =
    lib.optionalString forKernel ''
      find $out -name '*.ko' -exec nuke-refs {} +
    ''
    + lib.concatMapStrings (clang: ''
      find $out -type f -exec remove-references-to -t ${clang} {} +
    '') (lib.filter (input: input.isClang or false) inputs);

  meta.mainProgram = "tollgate-${name}";
}
