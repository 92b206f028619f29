//! The run-time test that the rows behind tables of pointers, as in `double **`, do not overlap.

use super::pages::{PAGE, is_readable};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::ops::Range;

/// The addresses from `first` to `last`.
#[derive(Clone, Copy)]
struct Span {
    first: i64,
    last: i64,
    is_written: bool,
}

thread_local! {
    // It is never dropped, since exit handlers run after a thread's variables are destroyed.
    static NOTED: RefCell<ManuallyDrop<Vec<Span>>> = const { RefCell::new(ManuallyDrop::new(Vec::new())) };
    static LAST_PAGE: RefCell<ManuallyDrop<Option<Page>>> = const { RefCell::new(ManuallyDrop::new(None)) };
}

/// One that the region's tests have read pointers from.
struct Page {
    start: usize,
    is_readable: bool,
    /// By their addresses, those that kernels may have set.
    given: BTreeMap<usize, usize>,
}

/// The pointer at this address, or 0 if nothing can be read there. `given` finds those of a page that kernels may have set.
pub fn table_entry(address: usize, given: impl FnOnce(Range<usize>) -> BTreeMap<usize, usize>) -> usize {
    let (start, last_byte) = (address - address % PAGE, address.wrapping_add(size_of::<usize>() - 1));
    let known = LAST_PAGE.with_borrow_mut(|last| last.take()).filter(|page| page.start == start);
    let page = known.unwrap_or_else(|| Page {
        start,
        is_readable: is_readable(start),
        given: given(start..start.saturating_add(PAGE)),
    });
    let exists = page.is_readable && (last_byte / PAGE == start / PAGE || is_readable(last_byte));
    let pointer = page.given.get(&address).copied().unwrap_or_else(|| if exists { read_anywhere(address) } else { 0 });
    LAST_PAGE.with_borrow_mut(|last| **last = Some(page));
    pointer
}

/// A pointer past the end of a table may lead to any readable bytes, even to this thread's own frames.
fn read_anywhere(address: usize) -> usize {
    // SAFETY: the caller has found that the bytes can be read.
    usize::from_ne_bytes(unsafe { (address as *const [u8; size_of::<usize>()]).read_volatile() })
}

/// For the start of a region.
pub fn forget_page() {
    LAST_PAGE.with_borrow_mut(|last| **last = None);
}

pub fn note(first: i64, last: i64, is_written: bool) {
    if first <= last {
        NOTED.with_borrow_mut(|spans| spans.push(Span { first, last, is_written }));
    }
}

/// Whether no written span among those noted shares an address with another. It forgets them.
pub fn are_apart() -> bool {
    let mut spans = NOTED.with_borrow_mut(|spans| std::mem::take(&mut **spans));
    // Rows mostly come in runs of rising addresses, which a merge sort takes in linear time.
    spans.sort_by_key(|span| span.first);
    let (mut used_to, mut written_to) = (i64::MIN, i64::MIN);
    spans.into_iter().all(|Span { first, last, is_written }| {
        let is_clear = first > if is_written { used_to } else { written_to };
        used_to = used_to.max(last);
        written_to = if is_written { written_to.max(last) } else { written_to };
        is_clear
    })
}

#[cfg(test)]
mod tests {
    fn are_apart(spans: &[(i64, i64, bool)]) -> bool {
        spans.iter().for_each(|&(first, last, is_written)| super::note(first, last, is_written));
        super::are_apart()
    }

    #[test]
    fn only_written_spans_must_stand_alone() {
        assert!(are_apart(&[(20, 29, true), (0, 15, false), (8, 19, false), (25, 24, true)]));
        assert!(!are_apart(&[(20, 29, true), (0, 40, false), (2, 3, false)]));
        assert!(!are_apart(&[(0, 8, true), (8, 9, false)]));
        assert!(are_apart(&[(0, 8, true)]));
    }
}
