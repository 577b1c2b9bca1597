#!/bin/sh
# ping-under-load.sh SERVER INTERVAL OPTION...: runs iperf3, and pings the server while its data flows.
set -eu
server=$1 interval=$2
shift 2
iperf3 --client="$server" "$@" >report &
load=$!
# iperf3's first connection only controls the test. Pings before the second would find the path idle.
while kill -0 $load 2>/dev/null && [ "$(ss -Htn state established dst "$server:5201" | wc -l)" -lt 2 ]; do
  sleep 0.01
done
ping -n -i "$interval" "$server" >pings &
pings=$!
status=0
wait $load || status=$?
# On this signal ping flushes its output and ends.
kill -ALRM $pings 2>/dev/null || true
wait $pings || true
cat report
sed -n 's/.* icmp_seq=\([0-9]*\) .* time=\([0-9.]*\) ms$/\2 \1/p' pings | LC_ALL=C sort -n | awk '
  { took[++n] = $1 * 1000; sum += took[n]; print "histogram", took[n], 1; if ($2 > last) last = $2 }
  END {
    if (!n) { print "failed: no ping was answered; the defence has to let ICMP echo through"; exit }
    printf "mean_us=%f\nloss=%f\n", sum / n, (last > n ? 1 - n / last : 0)
    printf "p50_us=%f\np99_us=%f\n", took[int((n * 50 + 99) / 100)], took[int((n * 99 + 99) / 100)]
    if (last > n) print "note: some pings were lost, and the latencies are those of the others"
  }'
exit $status
