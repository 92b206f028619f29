//! Fortran's array syntax, in free nests and between them.

use super::Generator;
use super::arrays::{Layout, Role};
use super::positions::Position;
use super::values::Value;
use crate::random::language::{Kind, Lines, enclose};

impl Generator {
    pub(super) fn array_statement(&mut self) -> Lines {
        let mut room = self.plan.budget.min(10_000) / self.scope.visits;
        for _ in 0..self.choose(&[1, 2]) {
            let length = Some(self.any_size()).filter(|size| size.high <= room).unwrap_or(Position::constant(2));
            room /= length.high.max(1);
            self.shape.push(length);
        }
        let lines = match self.choices.below(8) {
            0..4 => self.assign_section(),
            4 => self.masked_assignment(),
            5 => self.assign_rearranged(),
            _ => self.reduce_section(),
        };
        self.shape.clear();
        lines
    }

    /// Of the current shape. An array of a higher rank has a plain subscript too.
    fn section(&mut self, role: Role) -> (usize, String) {
        let mut dimensions: Vec<_> = self.shape.clone().iter().map(|length| self.range(length)).collect();
        if self.chance(4) {
            let (at, index) = (self.choices.below(dimensions.len() + 1), self.any_index());
            dimensions.insert(at, (vec![self.modulo(index, &Position::constant(5))], 1));
        }
        let highest =
            |(ends, _): &(Vec<Position>, i64)| Position::constant(ends.iter().fold(0, |most, end| end.high.max(most)));
        let reach: Vec<_> = dimensions.iter().map(highest).collect();
        let array = self.array_where(role, &reach, |this, array| this.arrays[array].layout != Layout::Flat);
        self.reach(array, &reach);
        let lower = self.arrays[array].lower;
        let spell = |(ends, step): (Vec<Position>, i64)| {
            let ends = ends.into_iter().map(|end| end.plus(lower).to_string());
            ends.chain((step != 1).then(|| step.to_string())).collect::<Vec<_>>().join(":")
        };
        (array, self.arrays[array].spell(self.language, dimensions.into_iter().map(spell).collect()))
    }

    /// The two ends and the step.
    fn range(&mut self, length: &Position) -> (Vec<Position>, i64) {
        let (start, step) = (self.choose(&[0, 0, 1, 2]), self.choose(&[1, 1, 1, 1, -1, 2]));
        let (first, last) = (Position::constant(start), length.clone().plus(start - 1));
        match step {
            1 => (vec![first, last], step),
            -1 => (vec![last, first], step),
            _ => (vec![first, length.clone().times(step).plus(start - step)], step),
        }
    }

    pub(super) fn read_section(&mut self) -> Value {
        let role = if self.chance(2) { Role::Output } else { Role::Input };
        let (array, text) = self.section(role);
        self.read_array(array, text)
    }

    /// One that is certainly an array.
    fn array_value(&mut self) -> Value {
        let value = self.read_section().joined("+", self.value());
        self.at_most(value, 10)
    }

    fn assign_section(&mut self) -> Lines {
        let (_, place) = self.section(Role::Output);
        self.language.assign(&place, self.value().text)
    }

    fn masked_assignment(&mut self) -> Lines {
        let mask = format!("where ({} > 1)", self.read_section().text);
        // gfortran reads a scalar element anew for each store under a mask, even one of the array that is assigned.
        let reads_only_inputs = std::mem::replace(&mut self.reads_only_inputs, true);
        let then = self.list(1..=2, Self::assign_section);
        let otherwise = enclose("elsewhere", self.list(0..=1, Self::assign_section), "end where");
        self.reads_only_inputs = reads_only_inputs;
        [vec![mask], then, otherwise].concat()
    }

    fn assign_rearranged(&mut self) -> Lines {
        let (_, place) = self.section(Role::Output);
        let value = match self.shape.len() {
            _ if self.chance(3) => format!("cshift({}, {})", self.array_value().text, self.choose(&[1, -2])),
            1 => {
                let dimension = self.choose(&[1, 2]);
                self.shape.insert(2 - dimension, Position::constant(3));
                format!("sum({}, dim={dimension})", self.array_value().text)
            }
            _ => {
                self.shape.reverse();
                format!("transpose({})", self.array_value().text)
            }
        };
        self.language.assign(&place, value)
    }

    fn reduce_section(&mut self) -> Lines {
        let (name, _) = self.shared_scalar();
        let value = self.array_value();
        let value = self.as_kind(Kind::Int, value).text;
        let result = match self.choices.below(5) {
            0 => format!("sum({value})"),
            1 => format!("max(0, maxval({value}))"),
            2 => format!("count({value} > 1)"),
            3 => format!("merge(1, 2, any({value} > 8))"),
            _ => format!("sum({value}, mask={} > 0)", self.read_section().text),
        };
        self.language.assign(&name, result)
    }
}
