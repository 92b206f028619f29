//! Small arrays of which iterations or gangs have copies, and the clauses that name them or their parts.

use super::Generator;
use super::arrays::{Array, Layout, Role};
use super::loops::Span;
use super::positions::Position;
use super::regions::Mapping;
use crate::random::language::{Language, Lines, clause};

impl Array {
    /// As `private` and `reduction` name the elements of a work array that are used.
    pub fn used_part(&self, language: Language) -> String {
        let (first, count) = (self.lower + self.margin, self.extents[0] - 2 * self.margin);
        match (self.margin, count) {
            (0, _) => self.name.clone(),
            (_, 1) => self.spell(language, vec![first.to_string()]),
            _ => self.spell(language, vec![format!("{first}:{}", language.pick(count, first + count - 1))]),
        }
    }
}

impl Generator {
    /// A one-dimensional array for one statement. In Fortran it may be an argument, with any stride.
    pub(super) fn add_work_array(&mut self, length: i64) -> usize {
        let layout = if self.chance(3) && !self.is_c() { Layout::Described } else { Layout::Fixed };
        let (array, margin) = (self.add_array(Role::Work, 1, layout), self.choose(&[0, 0, 2]));
        (self.arrays[array].extents, self.arrays[array].margin) = (vec![length + 2 * margin], margin);
        array
    }

    /// One that regions share with the host.
    pub(super) fn add_result_array(&mut self, length: i64) -> usize {
        let array = self.add_work_array(length);
        self.arrays[array].is_reported = true;
        self.used.arrays.insert(array);
        array
    }

    pub(super) fn work_element_at(&mut self, array: usize, at: Position) -> String {
        self.element(array, &[at.plus(self.arrays[array].margin)])
    }

    pub(super) fn work_element(&mut self, array: usize) -> String {
        let at = match self.arrays[array].extents[0] - 2 * self.arrays[array].margin {
            1 => Position::constant(0),
            mut length => self.subscript_within(&mut length),
        };
        self.work_element_at(array, at)
    }

    /// The body of a loop that sets the element at its index.
    fn fill_work_array(&mut self, array: usize) -> Lines {
        let (value, at) = (self.value(), self.scope.indices.last().map(|index| index.signed()).unwrap_or_default());
        self.language.assign(&self.work_element_at(array, at), value.text)
    }

    /// Fills a work array and reads it. A free nest may leave it partly as an earlier iteration had it.
    pub(super) fn work_array(&mut self) -> Lines {
        self.work_array_around(false, |_, _| Vec::new())
    }

    /// In between, a loop adds to the elements that a table chooses.
    pub(super) fn scatter(&mut self) -> Lines {
        self.work_array_around(true, |this, array| {
            this.sequential_loop(Span::Size(1), &mut |this| {
                let (index, Array { extents, margin, kind, .. }) = (this.any_index(), &this.arrays[array]);
                let (length, kind) = (Position::constant(extents[0] - 2 * margin), *kind);
                let chosen = if this.index_by_data() { this.table_entry(index) } else { index };
                let (place, value) = (this.work_element_at(array, this.modulo(chosen, &length)), this.value());
                this.add_to(&place, kind, value)
            })
        })
    }

    fn work_array_around(&mut self, prefers_private: bool, work: fn(&mut Self, usize) -> Lines) -> Lines {
        let length = if self.scope.visits * 40 > self.plan.budget { 3 } else { self.choose(&[3, 5, 40]) };
        let array = self.add_work_array(length);
        let is_private = self.nest.is_promised || (self.chance(3) || prefers_private) && !self.nest.frames.is_empty();
        let filled = if !is_private && self.chance(4) { length - 1 } else { length };
        let mut declaration = Vec::new();
        if is_private && self.is_c() && self.chance(2) {
            let Array { name, kind, extents, .. } = &self.arrays[array];
            let extent = if self.choices.below(2) == 0 {
                extents[0].to_string()
            } else {
                format!("stride + {}", extents[0] - 2)
            };
            declaration = self.language.declare(self.language.type_name(*kind), &format!("{name}[{extent}]"));
        } else if is_private {
            let item = self.arrays[array].used_part(self.language);
            self.nest.frames.last_mut().expect("a promised nest has a directive").private.push(item);
        } else {
            self.arrays[array].is_reported = self.chance(3);
            self.used.arrays.insert(array);
        }
        let (span, fill) = (Span::Whole(filled), &mut |this: &mut Self| this.fill_work_array(array));
        let lines = if self.chance(2) { self.band(&[span], fill) } else { self.sequential_loop(span, fill) };
        let lines = [lines, work(self, array)].concat();
        self.scope.work_arrays.push(array);
        let text = self.work_element(array);
        let value = self.read_array(array, text);
        [declaration, lines, self.store_value(value), self.list(0..=1, Self::statement)].concat()
    }

    /// Uses the start of an array for work with no clause, and stores to the iteration's own element of the rest
    /// through a pointer. Nothing unless every iteration of one short parallel loop comes here.
    pub(super) fn array_with_rest(&mut self) -> Option<Lines> {
        const WORK: i64 = 3;
        let [index] = self.scope.indices.as_slice() else { return None };
        let index = Some(index.signed()).filter(|at| at.high < 600 && index.is_parallel && !self.nest.is_irregular)?;
        let (language, array) = (self.language, self.add_array(Role::Work, 1, Layout::Fixed));
        self.arrays[array].extents = vec![WORK + index.high + 1];
        self.arrays[array].is_reported = true;
        self.used.arrays.insert(array);
        let (name, first) = (self.arrays[array].name.clone(), self.arrays[array].lower + WORK);
        if self.plan.mapping == Mapping::Implicit {
            self.construct_clauses += &clause("copy", [&name]);
        }
        let (rest, part) = (self.fresh_name("rest"), language.pick(format!("[{first}]"), format!("({first}:)")));
        self.declare_pointer(&rest, self.arrays[array].kind, &name, &part);
        let fill = self.sequential_loop(Span::Whole(WORK), &mut |this| this.fill_work_array(array));
        let [first, last] = [0, WORK - 1].map(|at| self.work_element_at(array, Position::constant(at)));
        let place = language.pick(format!("{rest}[{index}]"), format!("{rest}({index} + 1)"));
        Some([fill, language.assign(&place, format!("{first} - {last}"))].concat())
    }

    /// Sometimes, an array of which each gang has a copy, and the code that changes that copy.
    pub(super) fn gang_array(&mut self) -> Lines {
        if !self.oddity(5) {
            return Vec::new();
        }
        self.part(|this| {
            let length = this.choose(&[4, 70]);
            let (array, is_filled) = (this.add_work_array(length), this.chance(2));
            let item = this.arrays[array].used_part(this.language);
            this.construct_clauses += &clause(if is_filled { "private" } else { "firstprivate" }, [item]);
            let span = Span::Whole(if is_filled { length } else { 2 });
            let lines = this.sequential_loop(span, &mut |this| this.fill_work_array(array));
            this.scope.work_arrays.push(array);
            lines
        })
    }
}
