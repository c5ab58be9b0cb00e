"""A store's keys as JSON. Unlike DUMP's, this form is the same for every Redis and Valkey."""

import redis

_BYTES = "latin-1"


def dump(client):
    def text(data):
        return data.decode(_BYTES)

    stored = {}
    for key in sorted(client.scan_iter()):
        match kind := client.type(key).decode():
            case "string":
                value = text(client.get(key))
            case "hash":
                value = {text(k): text(v) for k, v in sorted(client.hgetall(key).items())}
            case "list":
                value = list(map(text, client.lrange(key, 0, -1)))
            case "set":
                value = sorted(map(text, client.smembers(key)))
            case "zset":
                value = {text(k): score for k, score in client.zrange(key, 0, -1, withscores=True)}
            case "none":  # A node that is running has just deleted it.
                continue
            case _:
                raise AssertionError(f"{key} is a {kind}")
        stored[text(key)] = {kind: value}
    return stored


def load(client, stored):
    def data(text):
        return text.encode(_BYTES)

    for key, typed in stored.items():
        match typed:
            case {"string": value}:
                client.set(key, data(value))
            case {"hash": value}:
                client.hset(key, mapping={data(k): data(v) for k, v in value.items()})
            case {"list": value}:
                client.rpush(key, *map(data, value))
            case {"set": value}:
                client.sadd(key, *map(data, value))
            case {"zset": value}:
                client.zadd(key, {data(k): score for k, score in value.items()})


def load_cluster(cluster, stored):
    with redis.RedisCluster.from_url(cluster.url) as client:
        load(client, stored)


def dump_cluster(cluster):
    return {key: value for node in cluster.nodes for key, value in dump(node.client).items()}
