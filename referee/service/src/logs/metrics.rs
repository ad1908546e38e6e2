//! What a referee counts, in the Prometheus text format.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

/// The number of responses with each status.
pub type ResponseCounts = Family<[(&'static str, u16); 1], Counter>;

pub struct Metrics {
    registry: Registry,
    pub commits: Family<[(&'static str, &'static str); 1], Counter>,
    pub commit_seconds: Histogram,
    pub declines: Family<[(&'static str, &'static str); 1], Counter>,
    pub signatures: Counter,
    pub logs_created: Counter,
    pub open_logs: Gauge,
    pub open_log_bytes: Gauge,
    pub writable: Gauge,
    pub read_only: Gauge,
    pub clock_doubted: Gauge,
    pub responses: ResponseCounts,
    pub connections: Gauge,
}

impl Default for Metrics {
    fn default() -> Self {
        let mut metrics = Self {
            registry: Registry::with_prefix("countersign"),
            commits: Family::default(),
            commit_seconds: Histogram::new(exponential_buckets(0.000_25, 2.0, 16)),
            declines: Family::default(),
            signatures: Counter::default(),
            logs_created: Counter::default(),
            open_logs: Gauge::default(),
            open_log_bytes: Gauge::default(),
            writable: Gauge::default(),
            read_only: Gauge::default(),
            clock_doubted: Gauge::default(),
            responses: Family::default(),
            connections: Gauge::default(),
        };
        let registry = &mut metrics.registry;
        registry.register("commits", "Commits submitted, by verdict", metrics.commits.clone());
        registry.register("commit_seconds", "Time to verify, judge and store a commit", metrics.commit_seconds.clone());
        registry.register("declines", "Declines submitted, by verdict", metrics.declines.clone());
        registry.register("signatures", "Signatures on envelopes that verified", metrics.signatures.clone());
        registry.register("logs_created", "Logs created", metrics.logs_created.clone());
        registry.register("open_logs", "Logs held in memory", metrics.open_logs.clone());
        registry.register("open_log_bytes", "About how much memory they take", metrics.open_log_bytes.clone());
        registry.register("writable", "1 while the store takes writes", metrics.writable.clone());
        registry.register("read_only", "1 while the store is a copy whose logs are held", metrics.read_only.clone());
        registry.register("clock_doubted", "1 while the clock is in doubt", metrics.clock_doubted.clone());
        registry.register("http_responses", "Responses, by status", metrics.responses.clone());
        registry.register("http_connections", "Open connections", metrics.connections.clone());
        metrics
    }
}

impl Metrics {
    pub fn encode(&self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}
