-- Runs one of sysbench's OLTP scripts and adds what its own report lacks: the bytes, and which server it was.
require("oltp_" .. os.getenv("OLTP_MIX"))

local function ask(query)
   local connection = sysbench.sql.driver():connect()
   local _, value = connection:query_row(query)
   connection:disconnect()
   return value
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
   local version = ask("SHOW VARIABLES LIKE 'version'")
   print(string.format("server: %s %s", version:find("MariaDB") and "MariaDB" or "MySQL", version:match("[%d.]+")))
end
