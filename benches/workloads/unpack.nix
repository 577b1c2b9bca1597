let
  quoted = word: "'${builtins.replaceStrings [ "'" ] [ "'\\''" ] word}'";
in
import ./shared/repeated.nix {
  description = "Unpacking an archive of many small files onto the data disk, with tar";
  packages = {
    nix = [
      "gnutar"
      "gzip"
      "xz"
      "zstd"
    ];
    debian = [
      "xz-utils"
      "zstd"
    ];
  };
  params = {
    archive = {
      default = null;
      type = "file";
      description = "A tar file, compressed or not, to unpack in place of the default.";
    };
    copies = {
      default = 1;
      paper = 100;
      min = 1;
      max = 500;
      description = "Copies of Python's standard library in the default archive.";
    };
    xz = {
      default = false;
      description = "Compress the default archive with xz, so that the time includes decompressing it.";
    };
    sync = {
      default = true;
      description = "Time the writing to disk too. Without it the files reach only the page cache.";
    };
  };
  files."sources.py" = ./shared/sources.py;
  prepare =
    { params, data, ... }:
    let
      make = "python3 sources.py ${toString params.copies} ${data}/sources.tar";
      compress = if params.xz then "; xz -1 ${data}/sources.tar" else "";
    in
    ''
      rm -rf ${data}; mkdir -p ${data}/tree
      ${if params.archive == null then make + compress else ""}
      sync --file-system ${data}
    '';
  job =
    { params, data, ... }:
    {
      command = ''
        tar --extract --no-same-owner --directory ${data}/tree --file ${
          if params.archive == null then "${data}/sources.tar*" else quoted params.archive
        }
        ${if params.sync then "sync --file-system ${data}" else ""}
      '';
      reset = ''
        rm -r ${data}/tree; mkdir ${data}/tree
        ${if params.sync then "sync --file-system ${data}" else ""}
      '';
    };
}
