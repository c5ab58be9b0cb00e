"""Moves a slot of a Redis Cluster, key by key, as redis-cli's reshard does."""

from tests.rig import wait_until


def migrate(cluster, slot, hold=lambda: None):
    """`hold` is called once the slot is marked as migrating, and before any key has moved."""

    def command(node, *words):
        return node.client.execute_command("CLUSTER", *words)

    def owner_seen_by(node):
        ranges = command(node, "SLOTS")
        return next((owner[1] for first, last, owner, *_ in ranges if first <= slot <= last), None)

    masters = [node for node in cluster.nodes if node.client.info()["role"] == "master"]
    source = next(node for node in masters if owner_seen_by(node) == node.port)
    target = masters[masters.index(source) - 1]
    source_id, target_id = command(source, "MYID"), command(target, "MYID")
    command(target, "SETSLOT", slot, "IMPORTING", source_id)
    command(source, "SETSLOT", slot, "MIGRATING", target_id)
    hold()
    while keys := command(source, "GETKEYSINSLOT", slot, 100):
        source.client.migrate("127.0.0.1", target.port, keys, 0, 60_000, replace=True)
    for node in [target, source, *(n for n in masters if n not in (source, target))]:
        command(node, "SETSLOT", slot, "NODE", target_id)
    wait_until(lambda: all(owner_seen_by(node) == target.port for node in cluster.nodes))
