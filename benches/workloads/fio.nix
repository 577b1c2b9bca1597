let
  field = path: unit: per: {
    json = "jobs[0].mixed.${path}";
    inherit unit per;
  };
in
{
  description = "Block I/O with fio, over NBD to a file on the server's data disk";
  packages = {
    nix = [
      "fio"
      "nbdkit"
    ];
    debian = [
      "fio"
      "nbdkit"
    ];
  };
  params = {
    pattern = {
      default = "randrw";
      paper = "randread";
      choices = [
        "randrw"
        "randread"
        "randwrite"
        "read"
        "write"
      ];
      description = "Access pattern, in fio's words.";
    };
    size = {
      default = 4096;
      min = 512;
      max = 4194304;
      description = "Bytes in each request.";
    };
    depth = {
      default = 4;
      min = 1;
      max = 256;
      description = "Requests in flight.";
    };
    disk = {
      default = 64;
      paper = 1024;
      min = 8;
      max = 16384;
      description = "Size of the file, in MiB.";
    };
    cached = {
      default = false;
      description = "Let the server keep the file in its page cache.";
    };
  };
  # Written out, since a hole is read without touching the disk.
  prepare =
    { params, data, ... }:
    [
      [
        "mkdir"
        "-p"
        data
      ]
      [
        "dd"
        "if=/dev/zero"
        "of=${data}/disk"
        "bs=1M"
        "count=${toString params.disk}"
        "conv=fsync"
      ]
    ];
  port = 10809;
  server =
    { params, data, ... }:
    [
      "nbdkit"
      "--foreground"
      "file"
      "${data}/disk"
      "cache=${if params.cached then "default" else "none"}"
    ];
  client =
    {
      params,
      server,
      seconds,
      ...
    }:
    [
      "fio"
      "--output-format=json+"
      "--name=nbd"
      "--thread"
      "--ioengine=nbd"
      "--uri=nbd://${server}"
      "--rw=${params.pattern}"
      "--bs=${toString params.size}"
      "--iodepth=${toString params.depth}"
      "--size=${toString params.disk}M"
      "--time_based"
      "--runtime=${toString seconds}"
      "--unified_rw_reporting=mixed"
      # Only the total latency, or json+ would print a second histogram.
      "--clat_percentiles=0"
      "--lat_percentiles=1"
      "--percentile_list=50:99"
    ];
  failure.json = "jobs[?error > `0`] | [0].join(' ', ['error', to_string(error)])";
  # The bins that json+ adds. No other member of its output has whole numbers as both name and value.
  latencies = {
    regex = "^ +\"(?P<latency>\\d+)\" : (?P<count>\\d+),?$";
    per = 1.0e9;
  };
  headline = "rate";
  metrics = {
    rate = field "iops" "1/s" 1;
    requests = field "total_ios" "1" 1;
    bytes = field "io_bytes" "B" 1;
    throughput = field "bw_bytes" "bit/s" 0.125;
    latency_mean = field "lat_ns.mean" "s" 1.0e9;
    latency_p50 = field ''lat_ns.percentile."50.000000"'' "s" 1.0e9;
    latency_p99 = field ''lat_ns.percentile."99.000000"'' "s" 1.0e9;
  };
}
