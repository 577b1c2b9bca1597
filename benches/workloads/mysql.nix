let
  field = regex: unit: per: { inherit regex unit per; };

  sysbench =
    { params, server, ... }:
    [
      "env"
      "OLTP_MIX=${params.mix}"
      # From version 3.4 on, MariaDB's client library otherwise insists on TLS.
      "MARIADB_TLS_DISABLE_PEER_VERIFICATION=1"
      "sysbench"
      "./oltp.lua"
      "--mysql-host=${server}"
      "--tables=${toString params.tables}"
      "--table-size=${toString params.rows}"
    ];
in
{
  description = "OLTP transactions with sysbench, against MySQL (MariaDB in the Debian source)";
  packages = {
    nix = [
      "mysql84"
      "sysbench"
    ];
    debian = [
      "mariadb-server-core"
      "sysbench"
    ];
  };
  params = {
    connections = {
      default = 4;
      paper = 8;
      min = 1;
      max = 1000;
      description = "Parallel connections, with a thread each.";
    };
    tables = {
      default = 1;
      paper = 10;
      min = 1;
      max = 100;
      description = "Number of tables.";
    };
    rows = {
      default = 10000;
      min = 1000;
      max = 10000000;
      description = "Rows in each table.";
    };
    keys = {
      default = "uniform";
      paper = "special";
      choices = [
        "uniform"
        "special"
      ];
      description = "Which rows are chosen. sysbench's special favours a few, over which transactions deadlock.";
    };
    mix = {
      default = "read_write";
      choices = [
        "read_write"
        "read_only"
        "write_only"
        "point_select"
      ];
      description = "Which of sysbench's OLTP scripts runs.";
    };
  };
  files = {
    "mysql-server.sh" = ./shared/mysql-server.sh;
    "oltp.lua" = ./shared/oltp.lua;
  };
  port = 3306;
  server =
    { data, dir, ... }:
    [
      "${dir}/mysql-server.sh"
      data
      "--skip-name-resolve"
      "--max-connections=1100"
      "--max-prepared-stmt-count=1048576"
    ];
  load = context: [ (sysbench context ++ [ "prepare" ]) ];
  client =
    { params, seconds, ... }@context:
    sysbench context
    ++ [
      "--threads=${toString params.connections}"
      "--time=${toString seconds}"
      "--rand-type=${params.keys}"
      "--percentile=99"
      "--histogram=on"
      "run"
    ];
  failure.regex = "^FATAL: (.*)";
  notes = [ { regex = "^server: .*"; } ];
  latencies = {
    regex = "^ *(?P<latency>[\\d.]+) \\|\\** *(?P<count>\\d+)$";
    per = 1000;
  };
  headline = "rate";
  metrics = {
    rate = field "^ +transactions: +\\d+ +\\((\\S+) per sec" "1/s" 1;
    requests = field "^ +transactions: +(\\d+)" "1" 1;
    queries = field "^ +queries: +(\\d+)" "1" 1;
    latency_mean = field "^ +avg: +(\\S+)" "s" 1000;
    latency_p99 = field "^ +99th percentile: +(\\S+)" "s" 1000;
    bytes = field "^bytes moved: (\\d+)" "B" 1;
  };
}
