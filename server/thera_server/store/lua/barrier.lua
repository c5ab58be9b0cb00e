#!lua flags=allow-oom
-- Gives WAIT a write to wait for. It leaves nothing behind, and does not go to the disk.
--
-- KEYS  a scratch key
redis.set_repl(redis.REPL_REPLICA)
redis.call('SET', KEYS[1], '')
redis.call('DEL', KEYS[1])
