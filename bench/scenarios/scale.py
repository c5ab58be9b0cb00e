"""Whether an action costs more as live matches and nodes are added."""

from bench.report import Result, Trial
from bench.servers import Server
from bench.trials import CPU, LEAD, Contender, Run, loaded, metered

_COMMANDS = "Redis commands for an action"
_NODES = {"1 node": 1, "2 nodes": 2, "4 nodes": 4}


def live(run: Run) -> Result:
    """Ten times the live matches, with the same number of actions under way.

    The matches are at all stages, and are played in turn. Memory is the difference in resident
    size. It is taken once, and includes the matches that ended meanwhile.
    """
    sizes = run.sizes
    few, many = sizes.live_matches // 10, sizes.live_matches
    contenders, memory = {}, {}
    for count in (few, many):
        server = run.site.thera()
        generator = run.site.generator("bots", server)
        generator.ask("open", matches=count, lead=LEAD)
        contender = loaded(server, generator, "rotate", window=sizes.matches, seconds=sizes.seconds)
        contender.trial()
        contenders[f"{count:,} live"] = contender
        memory[count] = {part: server.resident_kb(part) for part in ("node", "redis")}
    result = run.compare(contenders, warm_up=False)
    small, large = contenders
    result.mark(f"{CPU}, {large} / {small}", result.ratios(CPU, large, small), "at most", 1.25)
    for part, name in (("node", "node"), ("redis", "Redis")):
        result.add(small, {f"{name} memory, MB": memory[few][part] / 1000})
        result.add(large, {f"{name} memory, MB": memory[many][part] / 1000})
        each = (memory[many][part] - memory[few][part]) / (many - few)
        result.mark(f"{name} memory for a live match, kB", [each], "at most", 10)
    return result


def cluster(run: Run) -> Result:
    """1, 2 and 4 nodes on Redis Cluster, each with the throughput load.

    The Cluster has three masters. Each node brings two bots, and opponents are spread evenly over
    the nodes, so with 4 nodes three matches in four are split between two. A control has 4 nodes
    with both players of each match on one.
    """
    contenders = {name: _clustered(run, nodes, "bots") for name, nodes in _NODES.items()}
    # What so many processes cost on this machine, with no traffic between the nodes.
    contenders["4 nodes, each match on one"] = _clustered(run, 4, "neighbours")
    result = run.compare(contenders)
    one, *more = _NODES
    for figure in (CPU, _COMMANDS):
        for name in more:
            samples = result.ratios(figure, name, one)
            result.mark(f"{figure}, {name} / {one}", samples, "at most", 1.5)
    return result


def _clustered(run: Run, nodes: int, role: str) -> Contender:
    server = run.site.thera(run.site.redis_cluster(), nodes)
    generator = run.site.generator(role, server)
    matches, seconds = nodes * run.sizes.matches, run.sizes.seconds

    def trial() -> Trial:
        before = _redis_counts(server)
        figures = metered(server, generator, "race", matches=matches, seconds=seconds)
        counts = _redis_counts(server).items()
        return figures | {name: (n - before[name]) / figures["actions"] for name, n in counts}

    return Contender(trial, server)


def _redis_counts(server: Server) -> dict[str, int]:
    """Commands include those that scripts run."""
    masters = [store.client.info("all") for store in server.stores]
    return {
        _COMMANDS: sum(info["total_commands_processed"] for info in masters),
        "of those, script calls": sum(
            info.get("cmdstat_evalsha", {}).get("calls", 0) for info in masters
        ),
        "Redis traffic for an action, bytes": sum(
            info["total_net_input_bytes"] + info["total_net_output_bytes"] for info in masters
        ),
    }
