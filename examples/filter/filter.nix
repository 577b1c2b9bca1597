# tollgate run container/filter --with examples/filter/filter.nix --profile quick
{
  defences.filter = {
    description = "A user-space filter on NFQUEUE, built from source";
    build = {
      sources = [ ./filter.c ];
      script = "cc -O2 -D_GNU_SOURCE -Wall -Werror -o $out/filter filter.c -lnetfilter_queue -lnfnetlink";
      packages.debian = [ "libnetfilter-queue-dev" ];
      packages.nix = [
        "libnetfilter_queue"
        "libnfnetlink"
      ];
    };
    packages.debian = [ "libnetfilter-queue1" ];
    queues = 1;
    start =
      {
        out,
        queue,
        marker,
        ...
      }:
      [
        "${out}/filter"
        queue
        marker
      ];
    ready.log = "ready";
    counters =
      { log, ... }:
      [
        {
          file = log;
          read.dropped.count = "dropped";
        }
      ];
    hook = "pass-nfqueue-segmented";
    proof = "blocks-marker";
  };
}
