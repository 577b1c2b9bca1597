-- wrk's own report rounds to three digits, counts error pages as requests, and adds invented latencies.
local ffi = require("ffi")

-- wrk's histogram, with one bucket for each microsecond. Its Lua accessor scans all buckets on every call,
-- which would take seconds.
ffi.cdef("typedef struct { uint64_t count, limit, min, max, data[]; } histogram;")

-- The measured latencies, as { microseconds, count } in rising order.
--
-- To correct for coordinated omission, wrk takes the mean interval between a connection's requests, and for
-- each latency L also counts L - interval, L - 2 * interval and so on, while that exceeds the interval. So a
-- bucket above the interval holds its own samples plus the whole bucket one interval higher.
local function measured(summary, latency)
   local histogram = ffi.cast("histogram **", latency)[0]
   local per_connection = math.floor(summary.requests / tonumber(os.getenv("CONNECTIONS")))
   local interval = per_connection > 0 and math.floor(summary.duration / per_connection) or math.huge
   local buckets, slowest = {}, latency.max
   for microseconds = latency.min, slowest do
      local count = tonumber(histogram.data[microseconds])
      if microseconds > interval and microseconds + interval <= slowest then
         count = count - tonumber(histogram.data[microseconds + interval])
      end
      if count > 0 then
         table.insert(buckets, { microseconds, count })
      end
   end
   return buckets
end

local function print_latencies(buckets, requests)
   local seen, sum = 0, 0
   for _, bucket in ipairs(buckets) do
      local microseconds, count = unpack(bucket)
      print(string.format("histogram %d %d", microseconds, count))
      for _, percentile in ipairs({ 50, 99 }) do
         local rank = math.ceil(requests * percentile / 100)
         if seen < rank and rank <= seen + count then
            print(string.format("p%d_us=%d", percentile, microseconds))
         end
      end
      seen, sum = seen + count, sum + microseconds * count
   end
   print(string.format("mean_us=%f", sum / requests))
   if seen ~= requests then
      print(string.format("failed: %d latencies for %d requests", seen, requests))
   end
end

function done(summary, latency)
   local errors = summary.errors
   for _, kind in ipairs({ "connect", "read", "write", "status", "timeout" }) do
      if errors[kind] > 0 then
         print(string.format("failed: %d %s errors", errors[kind], kind))
      end
   end
   print(string.format("rate=%f\nrequests=%d", summary.requests / summary.duration * 1e6, summary.requests))
   print(string.format("bytes=%.0f", summary.bytes))
   print_latencies(measured(summary, latency), summary.requests - errors.timeout)
end
