"""What a node counts. Gauges are summed over the workers that are alive."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5)

ACTIONS = Counter("thera_actions", "Actions committed.")
COMMIT_SECONDS = Histogram(
    "thera_commit_seconds", "Round trips to Redis that commit events.", buckets=_SECONDS
)
DEADLINE_LAG = Histogram(
    "thera_deadline_lag_seconds", "From a deadline to the event that it causes.", buckets=_SECONDS
)
REFUSALS = Counter("thera_refusals", "Refused calls and actions.", ["reason"])
REDIS_ERRORS = Counter("thera_redis_errors", "Calls to Redis that failed.")
LIVE_MATCHES = Gauge(
    "thera_live_matches",
    "Matches in the whole store that are not over. Every node reports the same number.",
    multiprocess_mode="livemostrecent",
)
TOURNAMENTS = Gauge(
    "thera_running_tournaments",
    "Tournaments in the whole store that have matches to play. Every node reports the same number.",
    multiprocess_mode="livemostrecent",
)
TOURNAMENT_RESULTS = Counter(
    "thera_tournament_results", "Results of pairings: played, or a forfeit's cause.", ["how"]
)
WORK_WAITING, WORK_LEASED, RUNNERS, RUNNER_SLOTS = (
    Gauge(name, f"{what}. Every node reports the same number.", multiprocess_mode="livemostrecent")
    for name, what in {
        "thera_work_waiting": "Builds, trials and matches that wait for a runner",
        "thera_work_leased": "Builds, trials and matches that runners have",
        "thera_runners": "Runners that are online",
        "thera_runner_slots": "The slots of those runners",
    }.items()
)
WORK_LOST = Counter("thera_work_lost", "Leases that ran out, or ended in a runner's trouble.")
STREAMS = Gauge("thera_streams", "Open streams.", ["kind"], multiprocess_mode="livesum")
STORE_MEMORY = Gauge(
    "thera_store_memory_ratio",
    "The share of its memory limit that the fullest master uses, or 0 without a limit.",
    multiprocess_mode="livemostrecent",
)
STORE_UP = Gauge("thera_store_up", "Whether Redis answers.", multiprocess_mode="livemin")
