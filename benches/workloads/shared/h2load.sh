#!/bin/sh
# h2load.sh REQUESTS OPTION...: runs h2load, and sums up its log of start time, status and microseconds.
set -eu
requests=$1
shift
# h2load appends to its log.
rm -f requests.log
h2load --log-file=requests.log --requests="$requests" "$@" >report
cat report
sort -n -k3 requests.log | awk -v wanted="$requests" '
  FILENAME == "report" { if ($1 == "traffic:") { gsub(/[()]/, "", $3); print "bytes=" $3 }; next }
  $2 == 200 {
    took[++n] = $3; sum += $3; seen[$3]++
    if (!first || $1 < first) first = $1
    if ($1 + $3 > last) last = $1 + $3
  }
  END {
    if (n < wanted) { printf "failed: %d of %d requests got no page\n", wanted - n, wanted; exit }
    for (i = 1; i <= n; i++) if (i == n || took[i] != took[i + 1]) print "histogram", took[i], seen[took[i]]
    printf "requests=%d\nrate=%f\nmean_us=%f\n", n, n / (last - first) * 1e6, sum / n
    printf "p50_us=%d\np99_us=%d\n", took[int((n * 50 + 99) / 100)], took[int((n * 99 + 99) / 100)]
  }' report -
