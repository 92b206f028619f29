//! C sections in the PGI Accelerator model, which are `[first:last]`.
//!
//! Real code also writes OpenACC's `[first:length]` there. `[0:n]` is then one element too long, and that element
//! may be another variable's, or not exist. So unless the spelling shows that a bound is inclusive, the last
//! element is marked uncertain, and the runtime moves it only as far as it proves to be there.

use crate::clauses::Clauses;
use acc_directives::{Part, Reference, Subscript};
use acc_ir::{BinaryOp, DataExtent, DataItem, DataRange};
use acc_source::{Diagnostic, Severity};

impl Clauses<'_> {
    /// The reference with its sections as `[first:length]`.
    pub fn with_lengths(&self, reference: &Reference) -> Reference {
        let mut reference = reference.clone();
        for part in reference.parts.iter_mut().filter(|_| self.directive.inclusive_sections) {
            let Part::Subscripts(subscripts) = part else { continue };
            for subscript in subscripts {
                if let Subscript::Section { first: Some(first), extent: Some(last), .. } = subscript {
                    *last = format!("({last})-({first})+1");
                }
            }
        }
        reference
    }

    /// Makes the item safe under both readings of `reference`. Gives nothing if inference is to find its extent.
    pub fn under_either_reading(&mut self, reference: &Reference, mut item: DataItem) -> Option<DataItem> {
        if !self.directive.inclusive_sections || !reference.subscripts().iter().any(may_be_length) {
            return Some(item);
        }
        let declared = self.declared_ranges(reference, &item);
        let DataExtent::Section { ranges, .. } = &mut item.extent else { return Some(item) };
        if ranges.is_empty() || (ranges.len() <= declared.len() && ranges.iter().zip(&declared).all(fits)) {
            return Some(item);
        }
        // A pointer past the last row cannot be told from a good one, so only a region's own loops can settle this.
        let has_rows = ranges.iter().any(|range| range.indirect);
        let is_settled = !has_rows || (self.directive.kind.compute().is_some() && !reference.has_members());
        self.diagnostics
            .push(self.two_readings(reference, if is_settled { Severity::Warning } else { Severity::Error }));
        if has_rows {
            return None;
        }
        keep_inside_rows(ranges);
        Some(DataItem { uncertain_end: reference.subscripts().first().is_some_and(may_be_length), ..item })
    }

    /// The whole of the array that the item is a section of, where it has a declared shape.
    fn declared_ranges(&mut self, reference: &Reference, item: &DataItem) -> Vec<DataRange> {
        let mut whole = reference.clone();
        whole.parts.pop();
        let found = self.scope.data_items(&whole, item.action, &self.directive.span).unwrap_or_default();
        match found.into_iter().find(|found| found.through_pointer == item.through_pointer) {
            Some(DataItem { extent: DataExtent::Section { ranges, .. }, .. }) => ranges,
            _ => Vec::new(),
        }
    }

    fn two_readings(&self, reference: &Reference, severity: Severity) -> Diagnostic {
        let message = format!("'{}' is read as [first:last] here, and as [first:length] in OpenACC", reference.text);
        let help = "for n elements write [0:n-1] or [:n], or use 'kernels' and 'data' instead of 'region'";
        Diagnostic { severity, ..self.directive.error(message).with_help(help) }
    }
}

/// From 1 the two readings agree, and a bound like `n-1` is an index.
fn may_be_length(subscript: &Subscript) -> bool {
    let Subscript::Section { first: Some(first), extent: Some(last), .. } = subscript else { return false };
    let is_number = |text: &str| text.trim_matches([' ', '(', ')']).parse::<u64>().is_ok();
    first != "1" && !last.rsplit_once('-').is_some_and(|(_, subtracted)| is_number(subtracted))
}

fn fits((range, declared): (&DataRange, &DataRange)) -> bool {
    let end = range.first.clone() + range.count.clone();
    end.with(BinaryOp::LessEqual, declared.count.clone()).as_integer() == Some(1)
}

fn keep_inside_rows(ranges: &mut [DataRange]) {
    for position in 1..ranges.len() {
        let extent = ranges[position - 1].stride.clone() / ranges[position].stride.clone();
        let range = &mut ranges[position];
        range.count = range.count.clone().with(BinaryOp::Min, extent - range.first.clone());
    }
}
