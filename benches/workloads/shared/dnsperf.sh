#!/bin/sh
# dnsperf.sh OPTION...: runs dnsperf, and sums up its report as NAME=VALUE lines.
set -eu
dnsperf -t 1 -b 1024 -O latency-histogram -O suppress=timeouts,unexpected "$@" >report
cat report
awk '
  /Queries sent:/ { sent = $3 }
  /Queries completed:/ { answered = $3 }
  /Queries lost:/ { lost = $3 }
  /Response codes:/ {
    for (i = 3; i < NF; i += 3) if ($i != "NOERROR" && $i != "NXDOMAIN") print "failed: " $(i + 1) " answers were " $i
  }
  /Average packet size:/ { size = $5 + $7 }
  /Queries per second:/ { rate = $4 }
  /Average Latency/ { mean = $4 }
  # A bucket of the histogram: LOW - HIGH: COUNT
  $2 == "-" && $3 ~ /:$/ {
    seen += $4
    printf "histogram %.1f %d\n", ($1 + $3) / 2 * 1e6, $4
    if (p50 == "" && seen >= 0.5 * answered) p50 = ($1 + $3) / 2
    if (p99 == "" && seen >= 0.99 * answered) p99 = ($1 + $3) / 2
  }
  END {
    if (!answered) { print "failed: none of " sent + 0 " queries was answered"; exit }
    if (lost) print "note: some queries got no answer, and each held up one of dns.outstanding for a second"
    printf "rate=%s\nrequests=%s\nbytes=%.0f\nloss=%.9f\n", rate, answered, answered * size, lost / sent
    printf "mean=%s\np50=%.7f\np99=%.7f\n", mean, p50, p99
  }' report
