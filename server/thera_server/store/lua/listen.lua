#!lua flags=allow-oom
-- As read.lua, for a call that starts listening. That is a write, which a full memory must not stop.
--include read
