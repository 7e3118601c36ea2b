"""Prometheus metrics, kept by the ingress, which sees every request."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from ngm_core import Answer, SearchResult

_BUCKETS = 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120


class Metrics:
    def __init__(self) -> None:
        self.registry = own = CollectorRegistry()
        self.requests = Counter("ngm_requests", "Replies", ["route", "status"], registry=own)
        self.queue = Gauge("ngm_queue", "Calls that wait for a deployment or run on it", ["deployment"], registry=own)
        self._stages = Histogram("ngm_stage_seconds", "Time, with queueing", ["stage"], registry=own, buckets=_BUCKETS)
        self._tokens = Counter("ngm_tokens", "Tokens of answers", ["kind"], registry=own)

    def record[R: SearchResult](self, result: R) -> R:
        for stage, milliseconds in result.timings_ms.items():
            self._stages.labels(stage).observe(milliseconds / 1000)
        if isinstance(result, Answer):
            self._tokens.labels("prompt").inc(result.usage.prompt_tokens)
            self._tokens.labels("completion").inc(result.usage.completion_tokens)
        return result
