//! Reads the files that `ACC_TRACE` writes, and puts their events on one clock. Times are in microseconds.

use crate::Result;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

const FORMAT: &str = "accc-trace";
/// The newest. Version 1 lacks only the bytes of kernels, and the kind and bandwidth of devices.
const VERSION: u32 = 2;

/// The queue of work without `async`.
pub const SYNCHRONOUS: i64 = -2;

#[derive(Clone, Default)]
pub struct Run {
    pub program: Option<PathBuf>,
    pub ranks: Vec<u32>,
    /// In the order of their starts.
    pub events: Vec<Event>,
    /// By rank and track. Any other track is a thread of the host.
    pub queues: BTreeMap<(u32, u32), Queue>,
    /// With the rank that each ended.
    pub errors: Vec<(u32, String)>,
}

/// The track of one of a device's queues.
#[derive(Clone)]
pub struct Queue {
    pub name: String,
    device: Device,
    /// The bytes a second that the device's memory can deliver, or 0.
    pub bandwidth: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Device {
    Emulate,
    #[serde(rename = "host", alias = "multicore")]
    Cores,
    #[serde(other)]
    Gpu,
}

impl Queue {
    fn new(details: Details) -> Queue {
        // Version 1 has the kind only as the name's first word.
        let in_name = || serde_json::from_value(details.name.split(' ').next()?.into()).ok();
        let device = details.kind.or_else(in_name).unwrap_or(Device::Gpu);
        Queue { name: details.name.into(), device, bandwidth: details.bandwidth }
    }
}

#[derive(Deserialize)]
struct File {
    #[serde(rename = "otherData")]
    header: Header,
    #[serde(rename = "traceEvents")]
    events: Vec<Event>,
}

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u32,
    rank: u32,
    started: u64,
    program: Option<PathBuf>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Event {
    #[serde(rename = "cat")]
    pub kind: Kind,
    #[serde(rename = "pid")]
    pub rank: u32,
    #[serde(rename = "tid")]
    pub track: u32,
    #[serde(rename = "ts")]
    pub start: f64,
    #[serde(rename = "dur")]
    pub length: f64,
    #[serde(rename = "args")]
    pub details: Details,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Details {
    pub file: Box<str>,
    pub function: Box<str>,
    pub line: u32,
    pub queue: i64,
    /// Of device work: the host's thread that asked for it, and when.
    pub thread: u32,
    pub issued: f64,
    /// Of a kernel: its region's line, and its launch's shape.
    pub region: Option<u32>,
    pub grid: Box<str>,
    pub block: Box<str>,
    /// Of a kernel: the bytes that it reads and writes, or 0 if they are not known.
    pub traffic: u64,
    /// Of a track.
    kind: Option<Device>,
    bandwidth: u64,
    /// Of a transfer. Two uploads of the same bytes have the same digest.
    pub variable: Box<str>,
    pub bytes: u64,
    pub host: Box<str>,
    pub digest: Box<str>,
    /// A track's or a range's name, or an error's message.
    #[serde(alias = "message")]
    pub name: Box<str>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Data,
    Compute,
    #[serde(rename = "enter data")]
    EnterData,
    #[serde(rename = "exit data")]
    ExitData,
    Update,
    Wait,
    Init,
    Shutdown,
    Kernel,
    Upload,
    Download,
    /// A stretch of time that the program has named.
    Range,
    Error,
    /// What names a track, and whatever a later runtime adds.
    #[default]
    #[serde(other)]
    Other,
}

impl Kind {
    pub fn is_device_work(self) -> bool {
        matches!(self, Kind::Kernel | Kind::Upload | Kind::Download)
    }

    pub fn name(self) -> &'static str {
        match self {
            Kind::EnterData => "enter data",
            Kind::ExitData => "exit data",
            Kind::Data => "data",
            Kind::Compute => "compute",
            Kind::Update => "update",
            Kind::Wait => "wait",
            Kind::Init => "init",
            Kind::Shutdown => "shutdown",
            Kind::Kernel => "kernel",
            Kind::Upload => "upload",
            Kind::Download => "download",
            Kind::Range => "range",
            Kind::Error | Kind::Other => "other",
        }
    }
}

impl Event {
    pub fn end(&self) -> f64 {
        self.start + self.length
    }
}

impl Details {
    pub fn blocks(&self) -> u64 {
        product(&self.grid)
    }

    pub fn threads(&self) -> u64 {
        self.blocks().saturating_mul(product(&self.block))
    }
}

/// Of extents such as `32x4`.
fn product(extents: &str) -> u64 {
    extents.split('x').map(|extent| extent.parse().unwrap_or(u64::MAX)).fold(1, u64::saturating_mul)
}

impl Run {
    pub fn length(&self) -> f64 {
        self.events.iter().map(Event::end).fold(0.0, f64::max)
    }

    /// When the last rank's device was ready, if that was before any device had work.
    pub fn startup(&self) -> f64 {
        let before_work = self.events.iter().take_while(|event| !event.kind.is_device_work());
        before_work.filter(|event| event.kind == Kind::Init).map(Event::end).fold(0.0, f64::max)
    }

    pub fn queue(&self, event: &Event) -> Option<&Queue> {
        self.queues.get(&(event.rank, event.track))
    }

    pub fn is_emulated(&self) -> bool {
        self.queues.values().any(|queue| queue.device == Device::Emulate)
    }

    /// Whether the event ran on a GPU or its emulator, and not on the host's cores.
    pub fn is_on_device(&self, event: &Event) -> bool {
        self.queue(event).is_some_and(|queue| queue.device != Device::Cores)
    }
}

pub fn read(paths: &[PathBuf]) -> Result<Run> {
    let texts = paths.iter().map(|path| {
        Ok((
            path.display().to_string(),
            fs::read(path).map_err(|error| format!("cannot read '{}': {error}", path.display()))?,
        ))
    });
    join(texts)
}

/// Takes each file's name and text.
pub fn join(texts: impl Iterator<Item = Result<(String, Vec<u8>)>>) -> Result<Run> {
    let files = texts.map(|named| named.and_then(|(name, text)| parse(&name, &text))).collect::<Result<Vec<_>>>()?;
    let first_start = files.iter().map(|file| file.header.started).min().unwrap_or(0);
    let mut run = Run::default();
    for File { header, events } in files {
        if run.ranks.contains(&header.rank) {
            return Err(format!("two traces are of rank {}: give those of one run", header.rank));
        }
        run.ranks.push(header.rank);
        run.program = run.program.or(header.program);
        let delay = (header.started - first_start) as f64;
        for mut event in events {
            event.start += delay;
            event.details.issued += delay;
            match event.kind {
                Kind::Other => _ = run.queues.insert((event.rank, event.track), Queue::new(event.details)),
                Kind::Error => run.errors.push((event.rank, event.details.name.into())),
                _ => run.events.push(event),
            }
        }
    }
    run.events.sort_by(|one, other| one.start.total_cmp(&other.start).then(other.length.total_cmp(&one.length)));
    Ok(run)
}

fn parse(name: &str, text: &[u8]) -> Result<File> {
    let file: File = serde_json::from_slice(text)
        .map_err(|error| format!("'{name}' is not a trace that ACC_TRACE wrote: {error}"))?;
    match (&*file.header.format, file.header.version) {
        (FORMAT, 1..=VERSION) => Ok(file),
        (format, version) => Err(format!(
            "'{name}' is {format} version {version}, and this accreport reads {FORMAT} up to version {VERSION}"
        )),
    }
}
