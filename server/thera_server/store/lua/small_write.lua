#!lua flags=allow-oom
-- Runs one command that a node needs in order to start or recover, even if the memory is full.
--
-- KEYS  the command's key
-- ARGV  the command, and its other arguments
return redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))
