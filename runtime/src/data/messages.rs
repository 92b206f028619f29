//! The errors about data that is absent or partly present. The first line is PGI's, and the rest says what is
//! on the device and how to mend the program.

use super::enter::creates;
use crate::error::{Code, Error};
use crate::present::names::Array;
use crate::present::section::{Piece, has, name};
use crate::present::table::Mapping;
use crate::session::{DUMP_ROWS, Session};
use crate::stderr::warn_once;
use acc_abi::{Action, Item, flag};

impl Session {
    #[cold]
    pub(super) fn not_present(&self, item: &Item, piece: &Piece) -> Error {
        let clause = match item.action {
            Action::UpdateDevice => "update device",
            Action::UpdateSelf => "update host",
            _ => "PRESENT",
        };
        let host = if piece.section.is_empty() { piece.origin } else { piece.section.start };
        let (device, spelling) = (self.context.id.number + 1, name(item).text());
        let headline =
            format!("data in {clause} clause was not found on device {device}: name={spelling} host:{host:#x}");
        let mut error = Error::new(Code::NotPresent, headline);
        let array = piece.array(item, self.place);
        if self.place.is_routine() {
            let advice = "Map them first, with acc_copyin, acc_create or a data directive.";
            let needed = format!("Needed: {} bytes from that address.", piece.section.span().len());
            return error.note(needed).note(advice).note(self.dump());
        } else if piece.section.is_empty() {
            let (name, section) = (&array.name, if array.is_fortran { "(1:n)" } else { "[0:n]" });
            error = error.note(format!("The size of {name} is not known here, so it has to be on the device already."));
            return error
                .note(format!("Add a clause with its bounds, such as copy({name}{section})."))
                .note(self.dump());
        }
        error = error.note(format!("Needed: {}.", array.section(piece.section.span())));
        for mapping in self.state.table.mappings().filter(|mapping| mapping.origin == piece.origin) {
            error = error.note(present_line(&array, mapping));
        }
        let advice =
            format!("Map it first, with copyin({spelling}) or create({spelling}) on a data or enter data directive.");
        error.note(advice).note(self.dump())
    }

    #[cold]
    pub(super) fn partly_present(&self, item: &Item, piece: &Piece) -> Error {
        let spelling = name(item).text();
        let headline = format!("variable in data clause is partially present on the device: name={spelling}");
        let (array, mut whole) = (piece.array(item, self.place), piece.section.span());
        let mut error =
            Error::new(Code::PartlyPresent, headline).note(format!("Needed: {}.", array.section(whole.clone())));
        let mut present: Vec<&Mapping> = self.state.table.overlapping(whole.clone()).collect();
        present.reverse();
        for mapping in present.iter().take(DUMP_ROWS) {
            error = error.note(present_line(&array, mapping));
        }
        // The section would fit if its length were taken for its end.
        let as_ends = whole.start..array.origin.wrapping_add(whole.len());
        if !array.is_fortran && !has(item, flag::IMPLICIT) && !as_ends.is_empty() && present[0].holds(&as_ends) {
            error = error.note("In C a section is [first:length], not [first:last].");
        }
        whole = present.iter().fold(whole, |whole, mapping| whole.start.min(mapping.start)..whole.end.max(mapping.end));
        let advice = match has(item, flag::IMPLICIT) {
            true => "or name the section that this region uses in a present clause",
            false => "or delete what is there before this directive",
        };
        error
            .note(format!("Map {} in one clause at {}, {advice}.", array.rows(whole), present[0].place))
            .note(self.dump())
    }

    /// Where the program has mapped a record itself, a member that it left out moves at each run of the region.
    pub(super) fn tell_of_unattached(&self, items: &[Item], pieces: &[Piece]) {
        if !self.is_checked() {
            return;
        }
        let table = &self.state.table;
        let is_left_out = |piece: &&Piece| {
            let item = &items[piece.item];
            (item.link_count > 0 || has(item, flag::IMPLICIT) && !piece.is_row)
                && creates(item)
                && piece.managed.is_none()
                && piece.holder.is_some_and(|holder| table.containing(holder.span()).is_some())
                && !piece.section.is_empty()
                && table.overlapping(piece.section.span()).next().is_none()
        };
        for piece in pieces.iter().filter(is_left_out) {
            let name = Array::new(name(&items[piece.item]), self.place, piece.origin, piece.element_size, false).name;
            let message = format!(
                "{name} points to host memory that is not attached, so it is copied each time: 'enter data copyin' maps and attaches it"
            );
            warn_once(self.place, &message);
        }
    }

    pub fn not_found_for_host_data(&self, name: &str, host: usize) -> Error {
        let device = self.context.id.number + 1;
        let headline = format!("data in use_device clause was not found on device {device}: host:{host:#x}");
        Error::new(Code::NotPresent, headline).note(format!("Map {name} first, or add if_present.")).note(self.dump())
    }
}

fn present_line(array: &Array, mapping: &Mapping) -> String {
    format!("Present: {}, mapped as {} at {}.", array.section(mapping.span()), mapping.name.text(), mapping.place)
}
