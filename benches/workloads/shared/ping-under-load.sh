#!/bin/sh
# ping-under-load.sh SERVER INTERVAL OPTION...: runs iperf3, and pings the server while its data flows.
set -eu
server=$1 interval=$2
shift 2
# ping starts first, since under the load an emulated guest would take longer to start it than the run lasts.
ping -D -n -i "$interval" "$server" >pings &
pings=$!
iperf3 --client="$server" "$@" >report &
load=$!
# iperf3's first connection only controls the test. Pings before the second find the path idle, and are left out.
while loaded=$(date +%s.%N) && kill -0 $load 2>/dev/null &&
  [ "$(ss -Htn state established dst "$server:5201" | wc -l)" -lt 2 ]; do
  sleep 0.01
done
status=0
wait $load || status=$?
# On this signal ping flushes its output and ends.
kill -ALRM $pings 2>/dev/null || true
wait $pings || true
cat report
sed -n 's/^\[\([0-9.]*\)\].* icmp_seq=\([0-9]*\) .* time=\([0-9.]*\) ms$/\3 \2 \1/p' pings |
  LC_ALL=C sort -n | awk -v loaded="$loaded" '
  $3 < loaded { next }
  { took[++n] = $1 * 1000; sum += took[n]; print "histogram", took[n], 1 }
  { if ($2 > last) last = $2; if (!first || $2 < first) first = $2 }
  END {
    if (!n) { print "failed: no ping was answered; the defence has to let ICMP echo through"; exit }
    sent = last - first + 1
    printf "mean_us=%f\nloss=%f\n", sum / n, (sent > n ? 1 - n / sent : 0)
    printf "p50_us=%f\np99_us=%f\n", took[int((n * 50 + 99) / 100)], took[int((n * 99 + 99) / 100)]
    if (sent > n) print "note: some pings were lost, and the latencies are those of the others"
  }'
exit $status
