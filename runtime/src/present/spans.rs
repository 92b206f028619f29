//! The run-time test that the rows behind tables of pointers, as in `double **`, do not overlap.

use super::pages::{PAGE, is_readable};
use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;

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
    /// The page that this test last read, and whether it could.
    static LAST_PAGE: Cell<Option<(usize, bool)>> = const { Cell::new(None) };
}

/// The pointer at this address, or 0 if nothing can be read there.
pub fn table_entry(address: usize) -> usize {
    let can_read = |page: usize| {
        let known = LAST_PAGE.get().filter(|known| known.0 == page).unwrap_or_else(|| (page, is_readable(page * PAGE)));
        LAST_PAGE.set(Some(known));
        known.1
    };
    let mut pointer = [0; size_of::<usize>()];
    if can_read(address / PAGE) && can_read(address.wrapping_add(pointer.len() - 1) / PAGE) {
        pointer.copy_from_slice(crate::host::bytes(address, size_of::<usize>()));
    }
    usize::from_ne_bytes(pointer)
}

pub fn note(first: i64, last: i64, is_written: bool) {
    if first <= last {
        NOTED.with_borrow_mut(|spans| spans.push(Span { first, last, is_written }));
    }
}

/// Whether no written span among those noted shares an address with another. It forgets them.
pub fn are_apart() -> bool {
    LAST_PAGE.set(None);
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
