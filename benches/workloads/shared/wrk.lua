-- wrk's own report rounds to three digits, and counts error pages as requests.
function done(summary, latency)
   local errors = summary.errors
   for _, kind in ipairs({ "connect", "read", "write", "status", "timeout" }) do
      if errors[kind] > 0 then
         print(string.format("failed: %d %s errors", errors[kind], kind))
      end
   end
   print(string.format("rate=%f\nrequests=%d", summary.requests / summary.duration * 1e6, summary.requests))
   print(string.format("bytes=%.0f\nmean_us=%f", summary.bytes, latency.mean))
   print(string.format("p50_us=%d\np99_us=%d", latency:percentile(50), latency:percentile(99)))
end
