# Reads the lines "histogram MICROSECONDS COUNT" that our own scripts print.
{
  regex = "^histogram (?P<latency>\\S+) (?P<count>\\d+)$";
  per = 1000000;
}
