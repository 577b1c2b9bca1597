let
  tools = {
    nix = [
      "bc"
      "bison"
      "diffutils"
      "findutils"
      "flex"
      "gawk"
      "gcc"
      "gnugrep"
      "gnumake"
      "gnused"
      "gnutar"
      "gzip"
      "perl"
    ];
    debian = [
      "bc"
      "bison"
      "flex"
      "gcc"
      "libc6-dev"
      "libelf-dev"
      "make"
    ];
  };
in
import ./shared/repeated.nix {
  description = "Compiling Linux as allnoconfig, onto the data disk";
  packages = tools;
  build = {
    sources = [ ./shared/kernbench.sh ];
    script = "sh kernbench.sh";
    packages = {
      nix = tools.nix ++ [
        "elfutils"
        "xz"
        (pkgs: pkgs.writeShellScriptBin "linux-source" "echo ${pkgs.linux.src}")
      ];
      debian = tools.debian ++ [
        "linux-source"
        "xz-utils"
      ];
    };
  };
  params = {
    target = {
      default = "kernel/fork.o";
      paper = "vmlinux";
      choices = [
        "kernel/fork.o"
        "kernel/"
        "vmlinux"
      ];
      description = "What make builds: one large file, the core, or the whole kernel.";
    };
    jobs = {
      default = 1;
      paper = 4;
      min = 1;
      max = 1024;
      description = "Parallel jobs.";
    };
  };
  prepare =
    { data, out, ... }: "rm -rf ${data}; mkdir -p ${data}; tar -xf ${out}/prepared.tar -C ${data}";
  job =
    {
      params,
      data,
      out,
      warmup,
      ...
    }:
    let
      make = target: "make -C ${out}/linux O=${data} -j${toString params.jobs} ${target}";
    in
    {
      # A warm-up has only to bring the compiler and the headers into memory, where they stay for the boot.
      command =
        if warmup then
          "if [ -e warm ]; then sleep 1; else ${make "kernel/fork.o"}; touch warm; fi"
        else
          make params.target;
      reset = "rm -rf ${data}; mkdir ${data}; tar -xf ${out}/prepared.tar -C ${data}";
    };
}
