//! What the host has that a region could be wrong about: a size that is newer on the device, a second name for a scalar,
//! data next to an array or between its elements, and memory that may not be written.

use super::arrays::{Array, Layout, Oddity, Role};
use super::positions::Position;
use super::regions::Mapping;
use super::{Generator, SIZE_NAMES};
use crate::random::choices::Choices;
use crate::random::language::{Kind, Language, Lines, clause};

/// One of the sizes, which regions change in a `data` construct while the host's copy stays as it was. So does `pick`.
#[derive(Clone, Copy)]
pub struct DeviceSize {
    pub number: usize,
    holder: &'static str,
}

impl DeviceSize {
    pub fn new(choices: &mut Choices) -> DeviceSize {
        DeviceSize { number: choices.below(2), holder: ["length", "box", "lengths"][choices.below(3)] }
    }

    pub fn place(self, language: Language) -> &'static str {
        match self.holder {
            "box" => language.pick("box.length", "box%length"),
            "lengths" => language.pick("lengths[1]", "lengths(2)"),
            scalar => scalar,
        }
    }

    fn declaration(self, language: Language) -> Lines {
        match self.holder {
            "box" => language.declare(language.pick("struct { int tag, length; }", "type(box_type)"), "box"),
            "lengths" => language.declare(language.type_name(Kind::Int), language.pick("lengths[2]", "lengths(2)")),
            scalar => language.declare(language.type_name(Kind::Int), scalar),
        }
    }
}

impl Generator {
    /// Sets the size to one of the values that it may have.
    fn resize(&mut self, size: DeviceSize) -> Lines {
        let (name, most) = (SIZE_NAMES[size.number], self.plan.sizes[size.number]);
        let value = self.choose(&[name.to_owned(), format!("{name} / 2"), most.to_string(), most.min(1).to_string()]);
        self.language.assign(size.place(self.language), value)
    }

    /// Mostly, a region that changes the size and `pick`.
    pub(super) fn change_on_device(&mut self) -> Lines {
        let Some(size) = self.plan.device_size.filter(|_| !self.chance(5)) else { return Vec::new() };
        let body = [self.resize(size), self.language.assign("pick", "1 - pick")].concat();
        let (name, clauses) =
            self.choose(&[("serial", " wait"), ("kernels", " wait"), ("parallel", " num_gangs(1) wait")]);
        self.language.construct(name, clauses, body)
    }

    /// What host code needs before it may read those.
    pub(super) fn fetch_device_size(&self) -> Lines {
        let update = |size: DeviceSize| self.language.directive(format!("update self({}, pick) wait", size.holder));
        self.plan.device_size.map(update).unwrap_or_default()
    }

    /// The body, inside the `data` constructs that the plan asks for beside those of the arrays.
    pub(super) fn within_other_data(&mut self, mut body: Lines) -> Lines {
        let language = self.language;
        if let Some(size) = self.plan.device_size {
            let first_size = self.resize(size);
            let pick = language.declare(language.type_name(Kind::Int), "pick");
            self.extras.declarations.extend([size.declaration(language), pick].concat());
            self.extras.before.extend([first_size, language.assign("pick", 0)].concat());
            body = language.construct("data", &clause("copy", [size.holder, "pick"]), body);
        }
        let neighbour = |array: &Array| match array.layout {
            Layout::Field if language == Language::Fortran => Some(format!("{}%first", array.name)),
            _ => (array.oddity == Some(Oddity::Preceded)).then(|| format!("{}_before[0:4]", array.name)),
        };
        let arrays = self.used.arrays.iter().map(|array| &self.arrays[*array]).filter(|_| self.plan.maps_neighbours);
        let neighbours = clause("copyin", arrays.filter_map(neighbour));
        if neighbours.is_empty() { body } else { language.construct("data", &neighbours, body) }
    }

    /// Declares a pointer of the host's to `part` of a variable. In Fortran a part is a section, counted from 1.
    pub(super) fn declare_pointer(&mut self, name: &str, kind: Kind, variable: &str, part: &str) {
        let (language, rank) = (self.language, if part.is_empty() { "" } else { "(:)" });
        let element = language.type_name(kind);
        let declaration = language.pick(format!("{element} *{name};"), format!("{element}, pointer :: {name}{rank}"));
        if !self.extras.declarations.contains(&declaration) {
            self.extras.declarations.push(declaration);
            self.extras.declarations.extend((!self.is_c()).then(|| format!("target :: {variable}")));
            let pointing = language.pick(format!("{name} = &{variable}{part};"), format!("{name} => {variable}{part}"));
            self.extras.before.push(pointing);
        }
    }

    pub(super) fn second_name(&mut self, scalar: &str, kind: Kind) -> String {
        let pointer = format!("to_{scalar}");
        self.declare_pointer(&pointer, kind, scalar, "");
        self.language.pick(format!("(*{pointer})"), pointer)
    }

    /// A store that never runs, to an input or a size. Either may lie in read-only memory.
    pub(super) fn idle_store(&mut self) -> Lines {
        let (place, most) = if self.chance(2) && !self.is_c() {
            let number = self.choose(&[1, 2]);
            // A size that the region itself may set is data.
            self.used.is_by_data = true;
            (SIZE_NAMES[number].to_owned(), self.plan.sizes[number])
        } else {
            let subscripts = self.any_subscripts();
            let array = self.array_for(Role::Input, &subscripts);
            self.arrays[array].is_sealed = self.is_c() && self.arrays[array].layout != Layout::Fixed;
            (self.element(array, &subscripts), 9)
        };
        self.language.branch(&format!("{place} > {most}"), self.language.assign(&place, most), Vec::new())
    }

    /// While a region runs, the host stores between the elements of an array that the region writes and no clause names.
    pub(super) fn store_beside(&mut self) -> Lines {
        let (language, has_free_members) = (self.language, !self.plan.maps_neighbours);
        let is_inferred =
            |array: &usize| self.plan.mapping == Mapping::Implicit && !self.is_unbounded(&self.arrays[*array]);
        let has_gaps = |array: &usize| {
            let Array { layout, extents, overlap, oddity, .. } = &self.arrays[*array];
            let has_rows = extents.len() > 1 && !matches!(layout, Layout::Fixed | Layout::Described | Layout::Field);
            overlap.is_none()
                && !matches!(oddity, Some(Oddity::Chosen | Oddity::Nested))
                && (has_rows || *layout == Layout::Field && has_free_members)
        };
        let arrays: Vec<_> =
            self.used.written.iter().copied().filter(|array| is_inferred(array) && has_gaps(array)).collect();
        let store = |array: usize| {
            let mut at: Vec<_> =
                self.arrays[array].extents.iter().map(|extent| Position::constant(extent / 2)).collect();
            if self.arrays[array].layout != Layout::Field {
                let (array, last) = (&mut self.arrays[array], at.len() - 1);
                (array.is_padded, at[last]) = (true, Position::new(format!("{} - 1", array.extent_name(last)), 0, 0));
            }
            language.assign(&self.element(array, &at).replace("second", "first"), 77)
        };
        arrays.into_iter().flat_map(store).collect()
    }
}
