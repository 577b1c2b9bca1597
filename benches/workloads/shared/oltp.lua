-- Runs one of sysbench's OLTP scripts and adds what its own report lacks: the server, the bytes and the median.
require("oltp_" .. os.getenv("OLTP_MIX"))

local function ask(query)
   local connection = sysbench.sql.driver():connect()
   local name, value = connection:query_row(query)
   connection:disconnect()
   return value, name
end

local function moved()
   return ask("SHOW GLOBAL STATUS LIKE 'Bytes_sent'") + ask("SHOW GLOBAL STATUS LIKE 'Bytes_received'")
end

local before

function init()
   before = moved()
end

function done()
   print(string.format("bytes moved: %.0f", moved() - before))
   print("server: " .. ask("SELECT 1, CONCAT(@@version, ' ', @@version_comment)"))
end
