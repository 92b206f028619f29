//! Words a mistake, once for each line that makes it.

use super::order::Operation;
use super::stamp::SiteNumber;
use super::tracker::Tracker;
use crate::error::report;
use crate::place::{Name, Place};
use crate::settings::settings;
use acc_abi::{ASYNC_NOVAL, Access, AccessKind};
use std::collections::{BTreeMap, BTreeSet};
use std::mem::{Discriminant, discriminant};
use std::sync::atomic::{AtomicUsize, Ordering};

static COUNT: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone, Copy)]
pub enum Site {
    Directive(Place),
    Access(&'static Access),
    /// The return address of a call from the host's code.
    Code(usize),
}

// SAFETY: as for `Place`.
unsafe impl Send for Site {}

/// Each holds the other party to the mistake, if there is one.
#[derive(Clone, Copy)]
pub enum Mistake {
    StaleOnHost { written: SiteNumber },
    GarbageOnHost { copied: SiteNumber },
    StaleOnDevice { written: SiteNumber },
    NeverSet,
    Race { other: SiteNumber },
    MissingWait { other: Operation },
    FreedWhileMapped,
}

pub struct Findings {
    /// Numbered from 1.
    sites: Vec<Site>,
    numbers: BTreeMap<usize, SiteNumber>,
    seen: Vec<(SiteNumber, Discriminant<Mistake>)>,
    said: BTreeSet<String>,
}

pub fn count() -> usize {
    COUNT.load(Ordering::Relaxed)
}

impl Findings {
    pub const fn new() -> Findings {
        Findings { sites: Vec::new(), numbers: BTreeMap::new(), seen: Vec::new(), said: BTreeSet::new() }
    }

    pub fn number(&mut self, site: Site) -> SiteNumber {
        let key = match site {
            Site::Directive(place) => place.identity(),
            Site::Access(access) => Place(&access.site).identity(),
            Site::Code(address) => address,
        };
        *self.numbers.entry(key).or_insert_with(|| {
            self.sites.push(site);
            self.sites.len() as SiteNumber
        })
    }

    fn access(&self, site: SiteNumber) -> Option<&'static Access> {
        match self.sites.get((site as usize).checked_sub(1)?)? {
            Site::Access(access) => Some(access),
            _ => None,
        }
    }

    pub fn kind(&self, site: SiteNumber) -> Option<AccessKind> {
        self.access(site).map(|access| access.kind)
    }

    /// The element at this offset, with the member of it that a kernel at one of the sites names.
    fn element(&self, tracker: &Tracker, offset: usize, sites: [SiteNumber; 2]) -> String {
        let name = sites.into_iter().find_map(|site| self.access(site)).map(|access| Name(access.name).text());
        let members = name.as_ref().and_then(|name| tracker.array.members_beyond(name));
        tracker.array.element(tracker.span.start + offset) + members.unwrap_or_default()
    }

    fn line(&self, site: SiteNumber) -> Option<String> {
        Some(match *self.sites.get((site as usize).checked_sub(1)?)? {
            Site::Directive(place) => place.to_string(),
            Site::Access(access) => Place(&access.site).to_string(),
            Site::Code(address) => super::lines::source_line(address),
        })
    }

    /// `action` says who does what, as in "the host reads".
    #[cold]
    pub fn report(&mut self, site: SiteNumber, action: &str, tracker: &Tracker, offset: usize, mistake: Mistake) {
        if self.seen.contains(&(site, discriminant(&mistake))) {
            return;
        }
        self.seen.push((site, discriminant(&mistake)));
        let line = self.line(site).unwrap_or_default();
        let [problem, cause, advice] = self.explain(tracker, mistake);
        // The compiler may have made several copies of one access.
        if self.said.insert(format!("{line} {} {problem}", tracker.array.name)) {
            let what = match mistake {
                Mistake::FreedWhileMapped => tracker.array.name.clone(),
                Mistake::StaleOnHost { written } => self.element(tracker, offset, [site, written]),
                _ => self.element(tracker, offset, [site, 0]),
            };
            let rank = settings().rank.map(|rank| format!(" (rank {rank})")).unwrap_or_default();
            report(&format!("{line}: error: {action} {what}, {problem}{rank}\n  {cause}\n  help: {advice}\n"));
            COUNT.fetch_add(1, Ordering::Relaxed);
        }
    }

    fn explain(&self, tracker: &Tracker, mistake: Mistake) -> [String; 3] {
        let (name, mapped) = (tracker.spelling.text(), tracker.place);
        let at = |site, what: &str| format!("{}: {what}", self.line(site).unwrap_or_else(|| mapped.to_string()));
        let (problem, cause, advice) = match mistake {
            Mistake::StaleOnHost { written } if tracker.device.is_none() => (
                "whose newer value was never copied back from the device",
                at(written, "the device wrote it here"),
                format!("use copy({name}) or copyout({name}) for the data that is mapped at {mapped}"),
            ),
            Mistake::StaleOnHost { written } => (
                "which is newer on the device",
                at(written, "the device wrote it here"),
                format!("add 'update self({name})' before this line"),
            ),
            Mistake::GarbageOnHost { copied } => (
                "which was copied from a device that never set it",
                at(copied, "it was copied here"),
                format!("use copy({name}) at {mapped}, or copy back only what the device writes"),
            ),
            Mistake::StaleOnDevice { written: 0 } => (
                "which is newer on the host",
                format!("{mapped}: it was mapped here, and a library has since written it"),
                format!("add 'update device({name})' before this region"),
            ),
            Mistake::StaleOnDevice { written } => (
                "which is newer on the host",
                at(written, "the host wrote it here"),
                format!("add 'update device({name})' before this region"),
            ),
            Mistake::NeverSet => (
                "which was never set there",
                format!("{mapped}: it was mapped here, without its value"),
                format!("use copyin({name}) or copy({name}), or set it on the device first"),
            ),
            Mistake::Race { other } => (
                "in a race with another iteration",
                at(
                    other,
                    if self.kind(other) == Some(AccessKind::Read) {
                        "that one reads it here"
                    } else {
                        "that one writes it here"
                    },
                ),
                format!("use 'atomic', 'reduction' or 'private' for {}, or mark the loop 'seq'", tracker.array.name),
            ),
            Mistake::MissingWait { other } => (
                "while asynchronous work may still be using it",
                format!("{}: that work was queued here", other.place),
                format!("add '{}' before this line, or to its directive", wait_for(other)),
            ),
            Mistake::FreedWhileMapped => (
                "which is still on the device",
                format!("{mapped}: it was mapped here"),
                format!("add 'exit data delete({name})' before this line"),
            ),
        };
        [problem.into(), cause, advice]
    }
}

fn wait_for(operation: Operation) -> String {
    match operation.queue.1 {
        ASYNC_NOVAL => "wait".into(),
        queue => format!("wait({queue})"),
    }
}
