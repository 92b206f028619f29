//! Tells what a kernel meant by an address that is not the device's.

use super::tracker::Tracker;
use crate::place::Name;
use acc_abi::emulator::Access;

/// Further from a mapping than this, and than its own size, an address is taken to have nothing to do with it.
const NEAR: usize = 1 << 20;
/// The same, for a mapping that has another name than the access.
const ADJACENT: usize = 128;

pub fn explain<'a>(
    trackers: impl Iterator<Item = &'a Tracker> + Clone,
    access: &Access,
    address: usize,
) -> Option<Vec<String>> {
    let name = Name(access.name).text();
    let verb = if access.kind.writes() { "writes" } else { "reads" };
    if let Some(tracker) = trackers.clone().find(|tracker| tracker.device.is_some() && tracker.span.contains(&address))
    {
        let (element, spelling) = (tracker.array.element(address), tracker.spelling.text());
        return Some(vec![
            format!("The device {verb} the host's {element}, through a pointer that is not attached."),
            format!("{spelling} was mapped at {}. Map the parent before it, or add attach for {name}.", tracker.place),
        ]);
    }
    let candidates = trackers.filter_map(|tracker| {
        let host = address.wrapping_sub(tracker.device?).wrapping_add(tracker.span.start);
        let distance = host.abs_diff(host.clamp(tracker.span.start, tracker.span.end));
        let is_namesake = tracker.array.members_beyond(&name).is_some();
        let reach = if is_namesake { NEAR.max(tracker.span.len()) } else { ADJACENT };
        (distance < reach).then_some((!is_namesake, distance, host, tracker))
    });
    let (.., host, Tracker { array, span, spelling, place, .. }) = candidates.min_by_key(|found| (found.0, found.1))?;
    let wider = span.start.min(host)..span.end.max(host + access.bytes as usize);
    Some(vec![
        format!("The device {verb} {}, which is outside {}.", array.element(host), array.section(span.clone())),
        format!("That was mapped as {} at {place}.", spelling.text()),
        format!("If the subscript is right, map at least {} there.", array.rows(wider)),
    ])
}
