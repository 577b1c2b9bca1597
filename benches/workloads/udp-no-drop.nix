let
  port = 2544;
  field = name: unit: {
    regex = "^${name}=(.*)";
    inherit unit;
  };
in
{
  description = "The highest UDP rate without loss, in the manner of RFC 2544";
  build = {
    sources = [ ./udp-no-drop/search.c ];
    script = "cc -O2 -D_GNU_SOURCE -Wall -Wextra -Werror -o $out/udp-no-drop search.c -lm";
  };
  params = {
    frame = {
      default = 1518;
      min = 64;
      max = 65000;
      description = "Bytes in each Ethernet frame, with its checksum.";
    };
    loss = {
      default = 0.0;
      type = "float";
      min = 0;
      max = 0.5;
      description = "The share of frames that may be lost, such as 0.001.";
    };
    tries = {
      default = 10;
      min = 2;
      max = 30;
      description = "Most rates to try. Each lasts the run's duration.";
    };
  };
  inherit port;
  flows = [
    {
      protocol = "udp";
      inherit port;
    }
  ];
  server =
    { out, ... }:
    [
      "${out}/udp-no-drop"
      "serve"
      port
    ];
  client =
    {
      params,
      server,
      seconds,
      warmup,
      out,
      ...
    }:
    [
      "${out}/udp-no-drop"
      "search"
      server
      port
      params.frame
      (if warmup then 1 else params.loss)
      seconds
      params.tries
    ];
  timeout = { params, seconds, ... }: params.tries * (seconds + 10) + 30;
  failure.regex = "^error: (.*)";
  notes = [ { regex = "^note: (.*)"; } ];
  headline = "throughput";
  metrics = {
    throughput = field "bits" "bit/s";
    frame_rate = field "frames" "1/s";
    loss = field "loss" "1";
    generator_limited = field "generator" "1";
    bytes = field "bytes" "B";
  };
}
