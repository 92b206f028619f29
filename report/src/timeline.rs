//! The events as the page's script draws them: lanes of bars, where a construct inside another is a lane lower.

use crate::quantity::bytes;
use crate::trace::{Event, Kind, Run};
use serde::Serialize;
use std::collections::{BTreeMap, HashMap};

/// This keeps the page at a few megabytes. Of a longer run, the first events are drawn.
pub const MOST_BARS: usize = 200_000;

#[derive(Default, Serialize)]
struct Timeline {
    /// Where the first view starts, in nanoseconds.
    startup: u64,
    /// Each a kind and a description.
    labels: Vec<(&'static str, String)>,
    lanes: Vec<Lane>,
}

#[derive(Default, Serialize)]
struct Lane {
    name: String,
    /// Each a start and a length in nanoseconds, and the index of a label.
    bars: Vec<(u64, u64, usize)>,
}

/// JSON that cannot end the `script` element that holds it.
pub fn json(run: &Run) -> String {
    let mut timeline = Timeline { startup: (run.startup() * 1e3) as u64, ..Timeline::default() };
    let mut label_indices = HashMap::new();
    let mut lanes: BTreeMap<(u32, u32, usize), Lane> = BTreeMap::new();
    let mut open_until: HashMap<(u32, u32), Vec<f64>> = HashMap::new();
    for event in run.events.iter().take(MOST_BARS) {
        let open = open_until.entry((event.rank, event.track)).or_default();
        open.retain(|&end| end > event.start && !event.kind.is_device_work());
        let lane = lanes.entry((event.rank, event.track, open.len())).or_insert_with(|| Lane {
            name: if open.is_empty() { track_name(run, event) } else { String::new() },
            bars: Vec::new(),
        });
        open.push(event.end());
        let label = *label_indices.entry(describe(event)).or_insert_with_key(|description| {
            timeline.labels.push((event.kind.name(), description.clone()));
            timeline.labels.len() - 1
        });
        lane.bars.push(((event.start * 1e3) as u64, (event.length * 1e3) as u64, label));
    }
    timeline.lanes = lanes.into_values().collect();
    serde_json::to_string(&timeline).expect("strings and numbers are JSON").replace('<', "\\u003c")
}

fn track_name(run: &Run, event: &Event) -> String {
    let name = run.queue(event).map_or_else(|| format!("host thread {}", event.track), |queue| queue.name.clone());
    if run.ranks.len() > 1 { format!("rank {}: {name}", event.rank) } else { name }
}

fn describe(event: &Event) -> String {
    let (kind, details) = (event.kind.name(), &event.details);
    let place =
        if details.line == 0 { details.function.to_string() } else { format!("{}:{}", details.function, details.line) };
    match event.kind {
        Kind::Kernel => format!("{place}, grid {}, block {}", details.grid, details.block),
        Kind::Upload | Kind::Download => format!("{kind} {}, {}, at {place}", details.variable, bytes(details.bytes)),
        Kind::Range => details.name.to_string(),
        _ => format!("{kind} {place}"),
    }
}
