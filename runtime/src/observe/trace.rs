//! `ACC_TRACE`: the run as Chrome's trace events, one a line, written as it goes.
//!
//! A process is an MPI rank. Its tracks are the host's threads, and each queue of each device. The file is
//! valid JSON after every write, so it is whole however the program ends.

use super::{Construct, Direction, Origin, Work, extents};
use crate::device::{DeviceId, Interval, Rectangle};
use crate::error::{Code, Error, Result};
use crate::place::Place;
use crate::settings::settings;
use crate::stderr::report;
use crate::{host, lock, process};
use acc_abi::{ASYNC_NOVAL, ASYNC_SYNC};
use std::collections::BTreeMap;
use std::fmt::{Display, Formatter, Write as _};
use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{Seek, SeekFrom, Write as _};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime};

const FORMAT_VERSION: u32 = 2;
const BUFFER_BYTES: usize = 1 << 18;
const ENDING: &str = "\n]}\n";
/// The tracks of queues are numbered from here, above those of threads.
const FIRST_QUEUE_TRACK: usize = 1000;

static TRACE: Mutex<Option<Trace>> = Mutex::new(None);
/// The peak of each open device that has a known one, in bytes a second. A device may open before the trace does.
static BANDWIDTHS: Mutex<Vec<(DeviceId, usize)>> = Mutex::new(Vec::new());

pub fn note_bandwidth(device: DeviceId, peak: Option<usize>) {
    lock(&BANDWIDTHS).extend(peak.map(|peak| (device, peak)));
}

struct Trace {
    file: File,
    owner: u32,
    buffer: String,
    start: Instant,
    rank: usize,
    /// By kind of device, device number and queue.
    tracks: BTreeMap<(usize, usize, i64), usize>,
    /// The constructs that have not ended, with their categories.
    open: Vec<(&'static str, Origin, Instant)>,
}

/// Text as a JSON string.
struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, out: &mut Formatter) -> std::fmt::Result {
        out.write_char('"')?;
        let mut rest = self.0;
        while let Some(index) = rest.bytes().position(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
            write!(out, "{}\\u{:04x}", &rest[..index], rest.as_bytes()[index])?;
            rest = &rest[index + 1..];
        }
        out.write_str(rest)?;
        out.write_char('"')
    }
}

struct Micros(Duration);

impl Display for Micros {
    fn fmt(&self, out: &mut Formatter) -> std::fmt::Result {
        let nanoseconds = self.0.as_nanos() as u64;
        write!(out, "{}.{:03}", nanoseconds / 1000, nanoseconds % 1000)
    }
}

/// The arguments that every event has.
struct Source<'a>(Place, &'a Origin);

impl Display for Source<'_> {
    fn fmt(&self, out: &mut Formatter) -> std::fmt::Result {
        let (file, function, line) = (self.0.file(), self.0.function(), self.0.line());
        let (device, queue) = (self.1.device.number, self.1.queue);
        write!(
            out,
            r#""file":{},"function":{},"line":{line},"device":{device},"queue":{queue}"#,
            Quoted(&file),
            Quoted(&function)
        )
    }
}

/// Each MPI rank has its own file: `run.json` becomes `run.3.json`.
fn path_for_rank(path: &Path) -> PathBuf {
    match (settings().rank, path.extension()) {
        (None, _) => path.into(),
        (Some(rank), None) => path.with_extension(rank.to_string()),
        (Some(rank), Some(extension)) => path.with_extension(format!("{rank}.{}", extension.display())),
    }
}

pub fn open(path: &Path) -> Result {
    let mut trace = lock(&TRACE);
    if trace.is_some() {
        return Ok(());
    }
    let path = path_for_rank(path);
    let failure = |error| Error::new(Code::Other, format!("cannot write the trace {}: {error}", path.display()));
    let _streams = process::occupy_closed_streams();
    let (file, rank) = (File::create(&path).map_err(failure)?, settings().rank.unwrap_or(0));
    let started = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros();
    let program = Quoted(&std::env::current_exe().unwrap_or_default().to_string_lossy()).to_string();
    let buffer = format!(
        "{{\"otherData\":{{\"format\":\"accc-trace\",\"version\":{FORMAT_VERSION},\"rank\":{rank},\"started\":{started},\
         \"program\":{program}}},\
         \"traceEvents\":[\n{{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":{rank},\"args\":{{\"name\":\"rank {rank}\"}}}}"
    );
    let (tracks, open) = Default::default();
    let new = Trace { file, owner: std::process::id(), buffer, start: Instant::now(), rank, tracks, open };
    trace.insert(new).flush().map_err(failure)
}

impl Trace {
    fn flush(&mut self) -> std::io::Result<()> {
        // A forked child shares the file, and its events would repeat and tear the parent's.
        if self.owner == std::process::id() {
            self.buffer += ENDING;
            self.file.write_all(self.buffer.as_bytes())?;
            self.file.seek(SeekFrom::Current(-(ENDING.len() as i64)))?;
        }
        self.buffer.clear();
        Ok(())
    }

    fn event(&mut self, phase: char, track: usize, time: Instant, rest: std::fmt::Arguments) {
        let (rank, time) = (self.rank, Micros(time.saturating_duration_since(self.start)));
        // Writing to a string cannot fail.
        let _ = write!(self.buffer, ",\n{{\"ph\":\"{phase}\",\"pid\":{rank},\"tid\":{track},\"ts\":{time}{rest}}}");
    }

    fn end(&mut self, index: usize, time: Instant) {
        let (category, origin, start) = self.open.remove(index);
        // The first construct began before the trace was opened.
        let start = start.max(self.start);
        let name = title(category, origin.place);
        let (length, name, source) = (Micros(time - start), Quoted(&name), Source(origin.place, &origin));
        let rest = format_args!(r#","dur":{length},"cat":"{category}","name":{name},"args":{{{source}}}"#);
        self.event('X', origin.thread as usize, start, rest);
    }

    fn track(&mut self, origin: &Origin) -> usize {
        let (key, new) =
            ((origin.device.kind as usize, origin.device.number, origin.queue), FIRST_QUEUE_TRACK + self.tracks.len());
        let track = *self.tracks.entry(key).or_insert(new);
        if track == new {
            let queue = match origin.queue {
                ASYNC_SYNC => String::new(),
                ASYNC_NOVAL => ", async".into(),
                number => format!(", async({number})"),
            };
            let kind = origin.device.kind.name();
            let name = format!("{kind} {}{queue}", origin.device.number);
            let peak = lock(&BANDWIDTHS).iter().find(|(id, _)| *id == origin.device).map_or(0, |(_, peak)| *peak);
            self.event(
                'M',
                track,
                self.start,
                format_args!(
                    r#","name":"thread_name","args":{{"name":{},"kind":"{kind}","bandwidth":{peak}}}"#,
                    Quoted(&name)
                ),
            );
        }
        track
    }
}

fn record(write: impl FnOnce(&mut Trace)) {
    let mut slot = lock(&TRACE);
    let Some(trace) = slot.as_mut() else { return };
    write(trace);
    if trace.buffer.len() > BUFFER_BYTES
        && let Err(error) = trace.flush()
    {
        report(&format!("warning: the trace ends here: {error}\n"));
        *slot = None;
    }
}

pub fn title(category: &str, place: Place) -> String {
    format!("{category} {}:{}", place.function(), place.line())
}

pub fn category(construct: Construct) -> Option<&'static str> {
    match construct {
        Construct::Data => Some("data"),
        Construct::Compute => Some("compute"),
        Construct::EnterData => Some("enter data"),
        Construct::ExitData => Some("exit data"),
        Construct::Update => Some("update"),
        Construct::Wait | Construct::ImplicitWait => Some("wait"),
        Construct::Init => Some("init"),
        Construct::Shutdown => Some("shutdown"),
        Construct::DataStart | Construct::DataEnd | Construct::RegionStart | Construct::RegionEnd => None,
    }
}

pub fn begin(construct: Construct, origin: &Origin, time: Instant) {
    if let Some(category) = category(construct) {
        record(|trace| trace.open.push((category, *origin, time)));
    }
}

pub fn end(construct: Construct, origin: &Origin, time: Instant) {
    if category(construct).is_some() {
        record(|trace| {
            if let Some(index) = trace.open.iter().rposition(|(_, open, _)| open.thread == origin.thread) {
                trace.end(index, time);
            }
        });
    }
}

pub fn range(name: &str, thread: u32, start: Instant) {
    let (length, name) = (Micros(start.elapsed()), Quoted(name));
    let rest = format!(r#","dur":{length},"cat":"range","name":{name},"args":{{"name":{name}}}"#);
    record(|trace| trace.event('X', thread as usize, start, format_args!("{rest}")));
}

pub fn work(origin: &Origin, work: &Work, interval: Interval) {
    let (category, name, place, details) = match *work {
        Work::Launch { kernel, shape, .. } => {
            let (region, grid, block) = (origin.place.line(), extents(shape.grid), extents(shape.block));
            let details =
                format!(r#""region":{region},"grid":"{grid}","block":"{block}","traffic":{}"#, shape.bytes.max(0));
            ("kernel", format!("{}:{}", kernel.function(), kernel.line()), kernel, details)
        }
        Work::Transfer { direction, name, bytes, host, digest, .. } => {
            let category = if direction == Direction::Upload { "upload" } else { "download" };
            let mut details = format!(r#""variable":{},"bytes":{bytes},"host":"{host:#x}""#, Quoted(&name.text()));
            details.extend(digest.map(|digest| format!(r#","digest":"{digest:x}""#)));
            (category, format!("{category} {}", name.text()), origin.place, details)
        }
        Work::Other => return,
    };
    record(|trace| {
        let (track, length, name, source) =
            (trace.track(origin), Micros(interval.length), Quoted(&name), Source(place, origin));
        let (thread, issued) = (origin.thread, Micros(origin.issued.saturating_duration_since(trace.start)));
        let rest = format_args!(
            r#","dur":{length},"cat":"{category}","name":{name},"args":{{{source},"thread":{thread},"issued":{issued},{details}}}"#
        );
        trace.event('X', track, interval.start, rest);
    });
}

/// Tells uploads of the same bytes from others. Of large data it reads only evenly spaced samples.
pub fn digest(rectangles: &[Rectangle]) -> u64 {
    const SAMPLES: usize = 64;
    const SAMPLE_BYTES: usize = 256;
    let mut hasher = DefaultHasher::new();
    let total: usize = rectangles.iter().map(Rectangle::bytes).sum();
    let step = (total / SAMPLES).max(SAMPLE_BYTES);
    let mut next = 0;
    for rectangle in rectangles {
        while next < rectangle.bytes() {
            let (row, column) = (next / rectangle.width, next % rectangle.width);
            let length = SAMPLE_BYTES.min(rectangle.width - column);
            hasher.write(host::bytes(rectangle.host + row * rectangle.host_pitch + column, length));
            next += if step == SAMPLE_BYTES { length } else { step };
        }
        next -= rectangle.bytes();
    }
    hasher.finish()
}

pub fn error(text: &str) {
    let thread = process::thread_number() as usize;
    let rest = format!(r#","s":"p","cat":"error","name":"fatal error","args":{{"message":{}}}"#, Quoted(text));
    record(|trace| trace.event('i', thread, Instant::now(), format_args!("{rest}")));
}

pub fn close() {
    let Some(mut trace) = lock(&TRACE).take() else { return };
    for index in (0..trace.open.len()).rev() {
        trace.end(index, Instant::now());
    }
    if let Err(error) = trace.flush() {
        report(&format!("warning: the trace is incomplete: {error}\n"));
    }
}
