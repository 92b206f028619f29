//! Arrays and their elements, as the user writes them.

use crate::place::{Name, Place};
use std::ops::Range;

#[derive(Clone)]
pub struct Array {
    pub name: String,
    pub origin: usize,
    pub element_size: usize,
    /// In bytes, slowest first. A scalar has none.
    pub strides: Vec<i64>,
    pub is_fortran: bool,
}

impl Array {
    /// `place` is a directive in the array's language. A row of a `T**` does not know its own subscripts.
    pub fn new(spelling: Name, place: Place, origin: usize, element_size: usize, is_row: bool) -> Array {
        let file = place.file().to_lowercase();
        let is_fortran = file.rsplit('.').next().is_some_and(|suffix| suffix.starts_with('f'));
        let name = format!("{}{}", without_subscripts(&spelling.text()), if is_row { "[...]" } else { "" });
        Array { name, origin, element_size, strides: vec![element_size as i64], is_fortran }
    }

    /// If a kernel's name for some data, such as `s.p.x`, is that of this array or of a part of it, the rest: `.x`.
    pub fn members_beyond<'a>(&self, name: &'a str) -> Option<&'a str> {
        let own = self.name.replace("->", ".");
        let own = own.split(['.', '%']).map(without_subscripts);
        let mut rest = name;
        for part in own {
            rest = rest.trim_start_matches(['.', '%']).strip_prefix(part)?;
        }
        (rest.is_empty() || rest.starts_with(['.', '%'])).then_some(rest)
    }

    fn offset(&self, address: usize) -> i64 {
        address.wrapping_sub(self.origin) as i64
    }

    /// C's section for the span. Fortran's bounds are not known here, so its elements are counted from 1.
    pub fn section(&self, span: Range<usize>) -> String {
        let [first, last] = [span.start, span.end - 1].map(|end| self.offset(end).div_euclid(self.element_size as i64));
        match self.is_fortran {
            true => format!("elements {} to {} of {}", first + 1, last + 1, self.name),
            false => format!("{}[{first}:{}]", self.name, last - first + 1),
        }
    }

    pub fn element(&self, address: usize) -> String {
        let mut rest = self.offset(address);
        rest -= rest.rem_euclid(self.element_size as i64);
        let indices = self.strides.iter().map(|&stride| {
            let index = rest.checked_div(stride).unwrap_or(0);
            rest -= index * stride;
            index
        });
        let indices: Vec<i64> = indices.collect();
        if !self.is_fortran || indices.is_empty() {
            return indices.iter().fold(self.name.clone(), |text, index| format!("{text}[{index}]"));
        }
        let subscripts: Vec<String> = indices.iter().rev().map(|index| (index + 1).to_string()).collect();
        format!("element ({}) of {}", subscripts.join(","), self.name)
    }
}

/// The spelling without its last subscripts: `s.a` for `s.a[0:n][0:m]`, and `t(i)%x` for `t(i)%x(:)`.
fn without_subscripts(spelling: &str) -> &str {
    let mut depth = 0;
    let is_subscript = |c| {
        let was_inside = depth > 0;
        depth += i32::from(matches!(c, ')' | ']')) - i32::from(matches!(c, '(' | '['));
        was_inside || depth > 0
    };
    Some(spelling.trim_end_matches(is_subscript)).filter(|name| !name.is_empty()).unwrap_or("data")
}
