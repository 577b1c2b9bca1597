{
  description = "The first write to each 4 KiB page of a fresh anonymous mapping";
  local = true;
  params.size = {
    default = 64;
    paper = 512;
    min = 1;
    max = 1048576;
    description = "MiB in each mapping.";
  };
  files."touch.py" = ./shared/touch.py;
  client =
    { params, seconds, ... }:
    [
      "python3"
      "touch.py"
      seconds
      params.size
    ];
  headline = "time";
  better = "lower";
  metrics = {
    time = {
      json = "time";
      unit = "s";
    };
    requests = {
      json = "requests";
      unit = "1";
    };
  };
}
