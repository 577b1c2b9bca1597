let
  # The same path is in the program.
  forbidden = "/run/tollgate/forbidden";
in
{
  description = "A BPF LSM program in the server's kernel, which checks the path of every file that is opened";
  roles = [ "server" ];
  heavy = true;
  needs = [ "server-kernel" ];
  packages = {
    nix = [ "bpftools" ];
    debian = [ "bpftool" ];
  };
  build = {
    sources = [ ./bpf-lsm/policy.bpf.c ];
    script = ''
      mkdir -p $out
      # linux/bpf.h needs asm/types.h, which only the C compiler knows where to find.
      types=$(echo '#include <asm/types.h>' | cc -M -xc - | grep -o '/[^ ]*/asm/types.h')
      clang --target=bpf -O2 -g -Wall -Werror -Wno-unused-command-line-argument $(pkg-config --cflags libbpf) \
        -idirafter "''${types%/asm/types.h}" -c policy.bpf.c -o $out/policy.bpf.o
    '';
    packages = {
      nix = [
        "clang"
        "libbpf"
      ];
      debian = [
        "clang"
        "libbpf-dev"
      ];
    };
  };
  files.allowed = "";
  setup =
    { out, ... }:
    ''
      touch ${forbidden}
      mkdir pins; mount -t bpf bpf pins
      bpftool prog loadall ${out}/policy.bpf.o pins pinmaps pins autoattach
    '';
  # The program is detached a moment after its pin has gone.
  stop = ''
    rm -f pins/file_open; umount pins
    until cat ${forbidden} 2>/dev/null; do sleep 0.05; done
    rm ${forbidden}
  '';
  proof =
    { dir, ... }:
    import ./confinement/proof.nix {
      inherit forbidden;
      refusal = "forbidden: Operation not permitted";
      process = {
        file = "${dir}/pins/checked";
        matches = "^@pid@: 1$";
      };
    };
}
