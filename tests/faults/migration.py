"""Moves a slot of a Redis Cluster, key by key, as redis-cli's reshard does."""


def migrate(cluster, slot):
    def command(node, *words):
        return node.client.execute_command("CLUSTER", *words)

    def owns(node):
        return any(
            first <= slot <= last and master[1] == node.port
            for first, last, master, *_ in command(node, "SLOTS")
        )

    source = next(node for node in cluster.nodes if owns(node))
    target = cluster.nodes[cluster.nodes.index(source) - 1]
    source_id, target_id = command(source, "MYID"), command(target, "MYID")
    command(target, "SETSLOT", slot, "IMPORTING", source_id)
    command(source, "SETSLOT", slot, "MIGRATING", target_id)
    while keys := command(source, "GETKEYSINSLOT", slot, 20):
        source.client.migrate("127.0.0.1", target.port, keys, 0, 60_000, replace=True)
    for node in [target, source, *(n for n in cluster.nodes if n not in (source, target))]:
        command(node, "SETSLOT", slot, "NODE", target_id)
