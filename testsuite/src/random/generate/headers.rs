//! The headers of counted loops. Some have bounds that the body changes, that would fault if they were computed before
//! the loop is reached, or that lie near the ends of their types.

use super::loops::{INDEX_NAMES, Index, Level, Span};
use super::positions::Position;
use super::{Generator, Scalar};
use crate::random::language::{Kind, Language, Lines};

pub struct Header {
    start: Position,
    /// One past the greatest value.
    end: Position,
    step: Step,
    /// The index has to be an `int` that runs over the positions themselves.
    is_plain: bool,
    /// The loop has to reach every position.
    is_whole: bool,
}

#[derive(Clone)]
pub struct Step {
    text: String,
    value: i64,
}

/// A variable in a header, and the greatest value that the body may give it.
pub type Change = Option<(String, i64)>;

/// An index that stands for the position `(index - origin) / factor + middle`.
struct Scale {
    kind: IndexKind,
    origin: i128,
    factor: i128,
    middle: i64,
}

#[derive(Clone, Copy)]
struct IndexKind {
    name: &'static str,
    suffixes: (&'static str, &'static str),
    least: i128,
    most: i128,
}

/// Fortran has the first two.
const INDEX_KINDS: [IndexKind; 4] = [
    IndexKind { name: "int", suffixes: ("", ""), least: i32::MIN as i128, most: i32::MAX as i128 },
    IndexKind { name: "long", suffixes: ("l", "_8"), least: i64::MIN as i128, most: i64::MAX as i128 },
    IndexKind { name: "unsigned", suffixes: ("u", ""), least: 0, most: u32::MAX as i128 },
    IndexKind { name: "unsigned long", suffixes: ("ul", ""), least: 0, most: u64::MAX as i128 },
];

/// No header computes a position that is further below zero.
const MARGIN: i64 = 5;

impl Header {
    pub fn new([start, end]: [Position; 2], step: Step, span: &Span) -> Header {
        Header {
            start,
            end,
            step,
            is_plain: matches!(span, Span::Exactly(_)),
            is_whole: matches!(span, Span::Whole(_)),
        }
    }

    fn last(&self) -> Position {
        self.end.clone().plus(-1)
    }

    /// The positions that the body sees, under this name.
    fn position(&self, name: impl Into<String>) -> Position {
        Position::new(name, self.start.low, self.last().high.max(self.start.low))
    }
}

impl Scale {
    fn literal(&self, language: Language, value: i128) -> String {
        format!("({value}{})", language.pick(self.kind.suffixes.0, self.kind.suffixes.1))
    }

    fn index_at(&self, language: Language, position: &Position) -> String {
        match self.factor {
            1 => format!("{} + ({position})", self.literal(language, self.origin)),
            factor => format!("{} * ({})", self.literal(language, factor), position.clone().plus(-self.middle)),
        }
    }

    fn position_of(&self, language: Language, index: &str) -> String {
        let position = match self.factor {
            1 => format!("{index} - {}", self.literal(language, self.origin)),
            factor => format!("{index} / {} + {}", self.literal(language, factor), self.middle),
        };
        language.convert(Kind::Int, &position)
    }
}

impl Generator {
    pub(super) fn step(&mut self, span: &Span) -> Step {
        let steps = [1, 1, 1, 1, 1, 1, 1, 1, -1, -1, 2, 3, -2, 2];
        let is_usual = !self.oddity(1);
        let which = self.choices.below(match span {
            Span::Exactly(_) => 1,
            _ if is_usual => 9,
            Span::Whole(_) => 10,
            _ => steps.len(),
        });
        let text = if which == steps.len() - 1 { "stride".to_owned() } else { steps[which].to_string() };
        Step { text, value: steps[which] }
    }

    /// `gate`, in code that runs only if it is not zero.
    pub(super) fn open_gate(&self) -> Position {
        let value = self.plan.gate.unwrap_or(1).max(1);
        Position::new("gate", value, value)
    }

    /// The bounds of a loop that runs `gate` times, or those of one inside it that cannot be computed without that.
    pub(super) fn gated_bounds(&mut self) -> Option<[Position; 2]> {
        let (value, gate) = (self.plan.gate?, self.open_gate());
        let end = match (self.scope.is_gated, self.choices.below(6)) {
            (false, 3..) if self.scope.indices.is_empty() => Position::new("gate", value, value),
            (true, 1..4) => self.any_size().quotient(&gate),
            (true, 4) => {
                let size = self.any_size();
                self.modulo(size, &gate).plus(3)
            }
            (true, 5) if self.index_by_data() => {
                self.table_entry(Position::new(format!("(gate - {}) * 100000000", gate.high), 0, 0))
            }
            _ => return None,
        };
        Some([Position::constant(0), end])
    }

    /// Sometimes puts the loop's end or its step in a variable, and returns the statements that set it. Fortran reads
    /// either once. C reads the end before each iteration, so there it may not be under a directive.
    pub(super) fn changing_header(&mut self, header: &mut Header, has_directive: bool) -> (Lines, Change) {
        // Gang loops inside each other have to be tightly nested.
        let is_tight = self.scope.level == Level::Gang && self.parallel_depth() > 0;
        let is_wanted = self.oddity(8) && !(header.is_plain || header.is_whole || is_tight);
        if !is_wanted || self.is_c() && (has_directive || !self.index_by_data()) {
            return Default::default();
        }
        let (place, declaration) = self.header_variable();
        // An element that the region itself sets is data.
        self.used.is_by_data |= place.contains('(');
        let value = if self.chance(4) && !self.is_c() {
            std::mem::replace(&mut header.step.text, place.clone())
        } else {
            let end = Position::new(&place, -1, header.end.high);
            std::mem::replace(&mut header.end, end).to_string()
        };
        header.is_plain = true;
        self.nest.is_irregular |= self.is_c();
        ([declaration, self.language.assign(&place, value)].concat(), Some((place, header.end.high)))
    }

    fn header_variable(&mut self) -> (String, Lines) {
        match self.choices.below(3) {
            1 if !self.nest.is_promised => {
                let name = self.fresh_name("limit");
                self.share_scalar(&name, Scalar { kind: Kind::Int, start: 0, is_reported: true });
                (name, Vec::new())
            }
            2 if !self.nest.is_promised => {
                let array = self.add_result_array(40);
                self.arrays[array].kind = Kind::Int;
                let index = self.any_index();
                let at = if index.high < 40 { index } else { self.modulo(index, &Position::constant(40)) };
                (self.work_element_at(array, at), Vec::new())
            }
            _ => self.declare_temporary(Kind::Int, false),
        }
    }

    /// The body, with a statement that changes the variable in its header.
    pub(super) fn with_change(&mut self, change: Change, body: Lines) -> Lines {
        let Some((place, most)) = change else { return body };
        let value = match self.choices.below(4) {
            0 => "0".to_owned(),
            1 => format!("{place} - 1"),
            2 if !self.is_c() => format!("{place} + 1"),
            _ => {
                let position = self.subscript();
                self.modulo(position, &Position::constant(most.max(0) + 1)).to_string()
            }
        };
        let mut change = self.language.assign(&place, value);
        if self.chance(2) {
            change = self.language.branch(&format!("{} == 2", self.any_index()), change, Vec::new());
        }
        if self.chance(2) { [change, body].concat() } else { [body, change].concat() }
    }

    /// Brings the loop's index into scope.
    pub(super) fn spell_header(&mut self, header: Header, is_parallel: bool, has_directive: bool) -> String {
        self.scope.is_gated |= header.end.to_string() == "gate";
        let language = self.language;
        let (name, own_type, [start, last, end], step) = match self.scale(&header) {
            Some(scale) => {
                let name = self.own_index(scale.kind);
                let position = header.position(scale.position_of(language, &name));
                let ends = [&header.start, &header.last(), &header.end].map(|end| scale.index_at(language, end));
                let step = match scale.factor {
                    1 => header.step.text.clone(),
                    factor => format!("({}) * {}", header.step.text, scale.literal(language, factor)),
                };
                self.scope.indices.push(Index { position, is_unsigned: false, is_parallel });
                (name, Some(scale.kind.name), ends, step)
            }
            None => {
                let (name, own_type) = (INDEX_NAMES[self.scope.indices.len()].to_owned(), self.index_type(&header));
                let (position, is_unsigned) = (header.position(&name), own_type.is_some_and(is_unsigned));
                self.scope.indices.push(Index { position, is_unsigned, is_parallel });
                let ends = [&header.start, &header.last(), &header.end].map(Position::to_string);
                (name, own_type, ends, header.step.text.clone())
            }
        };
        let (from, to) = if header.step.value < 0 { (last, start) } else { (start, last) };
        if !self.is_c() {
            return format!(
                "do {name} = {from}, {to}{}",
                if step == "1" { String::new() } else { format!(", {step}") }
            );
        }
        let is_narrow = own_type.is_some_and(|name| name == "short" || is_unsigned(name));
        self.scope.may_not_end = is_narrow || header.step.text == "stride";
        let test = match self.choices.below(8) {
            _ if header.step.value < 0 => format!(">= {to}"),
            7 if header.step.value == 1 && header.start.high <= header.end.low => format!("!= {end}"),
            5.. => format!("<= {to}"),
            4 if own_type.is_some_and(is_unsigned) && !has_directive => format!("< {end} && {name} < 1ul - stride"),
            _ => format!("< {end}"),
        };
        let advance = if step == "1" { format!("{name}++") } else { format!("{name} += {step}") };
        let declared = own_type.map_or(String::new(), |name| format!("{name} "));
        format!("for ({declared}{name} = {from}; {name} {test}; {advance})")
    }

    /// Nothing where the index is declared at the top.
    fn index_type(&mut self, header: &Header) -> Option<&'static str> {
        let types = ["int", "int", "int", "int", "long", "short", "unsigned", "unsigned long"];
        let may_be_unsigned = header.step.value > 0 && header.last().low >= 0;
        let count = if may_be_unsigned { types.len() } else { 6 };
        let name = match self.choose(&types[..if header.is_plain { 1 } else { count }]) {
            "short" if header.start.high.max(header.end.high) > 30_000 => "long",
            name => name,
        };
        Some(name).filter(|_| self.is_c() && self.plan.index_type.is_none())
    }

    fn own_index(&mut self, kind: IndexKind) -> String {
        let name = self.fresh_name("far");
        if !self.is_c() {
            let kind = if kind.name == "int" { Kind::Int } else { Kind::Long };
            self.scalars.insert(name.clone(), Scalar { kind, start: 0, is_reported: false });
        }
        name
    }

    /// Sometimes, a way for the index to end at the top of its type, start near the bottom, cross the middle, or stride
    /// over nearly all of it. The source itself never overflows.
    fn scale(&mut self, header: &Header) -> Option<Scale> {
        if !self.oddity(10) || header.is_plain {
            return None;
        }
        let kind = self.choose(&INDEX_KINDS[..self.language.pick(4, 2)]);
        let top = header.start.high.max(header.end.high).max(0) + header.step.value.abs() - 1;
        let shifted = |origin| Scale { kind, origin, factor: 1, middle: 0 };
        Some(match (self.choices.below(3), is_unsigned(kind.name)) {
            (0, _) => shifted(kind.most - i128::from(top)),
            (_, true) => shifted(kind.most / 2 - i128::from(top / 2)),
            (1, false) => shifted(kind.least + i128::from(MARGIN)),
            (_, false) => Scale { kind, origin: 0, factor: kind.most / i128::from(top / 2 + MARGIN), middle: top / 2 },
        })
    }
}

fn is_unsigned(type_name: &str) -> bool {
    type_name.starts_with("unsigned")
}
