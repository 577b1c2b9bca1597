{
  description = "The server's data disk, encrypted with dm-crypt";
  roles = [ "server" ];
  heavy = true;
  needs = [ "server-kernel" ];
  packages = {
    nix = [
      "cryptsetup"
      "e2fsprogs"
      "gnugrep"
      "gnused"
    ];
    debian = [
      "cryptsetup-bin"
      "e2fsprogs"
    ];
  };
  params = {
    cipher = {
      default = "aes-xts-plain64";
      description = "The cipher, as cryptsetup names it.";
    };
    bits = {
      default = 512;
      min = 0;
      max = 512;
      description = "Size of the key. XTS splits it in two, so 512 is AES-256.";
    };
  };
  files."disk.sh" = ./dm-crypt/disk.sh;
  setup =
    { params, ... }:
    [
      [
        "./disk.sh"
        "encrypt"
        params.cipher
        params.bits
      ]
    ];
  stop = "./disk.sh restore";
  proof = {
    kind = "confines";
    allowed = "exec ./disk.sh read-back";
    refused = "exec ./disk.sh read-raw";
    refusal = "the marker is absent";
    process = {
      file = "/proc/@pid@/mounts";
      matches = "^/dev/mapper/tollgate /var/lib/tollgate ";
    };
  };
}
