# The metrics of a workload whose conversations differ: their completion times, and those that were blocked.
{ field, optional }:
{
  latency_mean = optional "completion_mean" "s";
  latency_p50 = optional "completion_p50" "s";
  latency_p99 = optional "completion_p99" "s";
  blocked = field "blocked" "1";
  played_share = field "played_share" "1";
}
