-- Defines `wall`: Redis's time in milliseconds, the only clock that nodes share.
local time = redis.call('TIME')
local wall = time[1] * 1000 + math.floor(time[2] / 1000)
