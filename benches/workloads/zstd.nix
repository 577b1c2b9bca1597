let
  # A result reads: -3  2255266 (4.452) 469.63 MB/s 1945.9 MB/s  NAME
  speed = before: {
    regex = "^-\\d+ +\\d+ \\(\\S+\\) +${before}([\\d.]+) MB/s";
    scale = 8000000;
    unit = "bit/s";
  };
in
{
  description = "Compressing source files in memory, with zstd's own benchmark";
  local = true;
  heavy = true;
  packages = {
    nix = [ "zstd" ];
    debian = [ "zstd" ];
  };
  params = {
    level = {
      default = 3;
      min = 1;
      max = 19;
      description = "Compression level.";
    };
    input = {
      default = null;
      type = "file";
      description = "A file to compress in place of Python's standard library.";
    };
  };
  files."sources.py" = ./shared/sources.py;
  prepare =
    { params, data, ... }:
    if params.input == null then "python3 sources.py 1 ${data}/sources.tar" else [ ];
  # It compresses for the seconds given, and decompresses for as many.
  client =
    {
      params,
      data,
      seconds,
      ...
    }:
    [
      "zstd"
      "--quiet"
      "-b${toString params.level}"
      "-i${toString ((seconds + 1) / 2)}"
      (if params.input == null then "${data}/sources.tar" else params.input)
    ];
  timeout = { seconds, ... }: seconds + 3600;
  headline = "throughput";
  metrics = {
    throughput = speed "";
    decompression = speed "[\\d.]+ MB/s +";
  };
}
