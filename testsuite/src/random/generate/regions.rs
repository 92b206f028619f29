//! Compute constructs, the code between their nests, and the directives that move their data.

use super::arrays::{Layout, Role};
use super::loops::Span;
use super::{Generator, Nest, Theme, Used};
use crate::random::language::{Lines, clause};
use std::mem;

#[derive(Clone, Copy, PartialEq)]
pub enum Construct {
    Kernels,
    Parallel,
    Serial,
    /// Outside every region.
    Host,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mapping {
    Implicit,
    /// Each region has its own clauses.
    Clauses,
    /// A `data` construct holds the arrays.
    Structured,
    /// `enter data` and `exit data` hold the scalars too, so regions may follow each other without waiting.
    Unstructured,
}

impl Mapping {
    pub const OPTIONS: [Mapping; 6] = {
        use Mapping::*;
        [Implicit, Implicit, Clauses, Clauses, Structured, Unstructured]
    };
}

impl Generator {
    pub(super) fn body(&mut self) -> Lines {
        let (language, mut all) = (self.language, Used::default());
        let most = if self.oddity(3) { 3 } else { 1 };
        let steps = self.list(1..=most, |this| {
            let lines = if this.regions > 0 && this.chance(3) { this.host_step() } else { Vec::new() };
            let lines = [lines, this.part(Self::region)].concat();
            let used = mem::take(&mut this.used);
            all.arrays.extend(used.arrays);
            all.scalars.extend(used.scalars);
            lines
        });
        self.used = all;
        let (holders, inputs, outputs) = (self.holders(), self.sections(false), self.sections(true));
        match self.plan.mapping {
            Mapping::Structured if !self.used.arrays.is_empty() => {
                language.construct("data", &self.data_clauses(), steps)
            }
            Mapping::Unstructured => {
                let outputs: Vec<_> =
                    outputs.into_iter().chain(self.used.scalars.iter().cloned()).chain(["n".into()]).collect();
                let enter = format!("enter data{}", clause("copyin", holders.iter().chain(&inputs).chain(&outputs)));
                let exit = format!(
                    "exit data{}{}",
                    clause("copyout", &outputs),
                    clause("delete", inputs.iter().chain(&holders))
                );
                [language.directive(enter), steps, language.directive("wait"), language.directive(exit)].concat()
            }
            _ => steps,
        }
    }

    fn holders(&self) -> Vec<String> {
        self.used.arrays.iter().filter_map(|array| self.arrays[*array].holder()).collect()
    }

    fn sections(&self, are_written: bool) -> Vec<String> {
        let arrays = self.used.arrays.iter().map(|array| &self.arrays[*array]);
        let chosen = arrays.filter(|array| matches!(array.role, Role::Output | Role::Work) == are_written);
        chosen.map(|array| array.whole(self.language)).collect()
    }

    fn data_clauses(&self) -> String {
        clause("copyin", [self.holders(), self.sections(false)].concat()) + &clause("copy", self.sections(true))
    }

    /// A statement between regions, with the updates that it needs.
    fn host_step(&mut self) -> Lines {
        let (language, value) = (self.language, self.value());
        let subscripts = self.any_subscripts();
        let array = self.array_for(Role::Output, &subscripts);
        let store =
            language.assign(&self.element(array, &subscripts), self.suited_to(self.arrays[array].kind, value).text);
        let mut items = self.sections(true);
        match self.plan.mapping {
            Mapping::Implicit | Mapping::Clauses => return store,
            Mapping::Structured => {}
            Mapping::Unstructured => items.extend(self.used.scalars.iter().cloned()),
        }
        let update = |direction| language.directive(format!("update{}", clause(direction, &items)));
        [language.directive("wait"), update("self"), store, update("device")].concat()
    }

    fn region(&mut self) -> Lines {
        use Construct::*;
        self.regions += 1;
        self.construct = if self.oddity(10) { Serial } else { self.choose(&[Kernels, Kernels, Parallel]) };
        let is_promised = self.construct == Parallel && !self.chance(5) && self.may_promise();
        self.nest = Nest { is_promised, ..Nest::default() };
        let most = if self.oddity(2) { 3 } else { 1 };
        let body = self.scoped(|this| match is_promised {
            true => this.gang_code(),
            false => this.list(1..=most, Self::region_statement),
        });
        self.nest = Nest::default();
        let mut clauses = mem::take(&mut self.construct_clauses) + &self.part(|this| this.launch_clauses(is_promised));
        clauses += &self.part(Self::region_data);
        let (queue, wait) = self.part(Self::queue_clauses);
        let name = ["kernels", "parallel", "serial"][mem::replace(&mut self.construct, Host) as usize];
        [self.construct_around(name, &(clauses + &queue), body), wait].concat()
    }

    fn may_promise(&self) -> bool {
        !self.plan.is_aliased && self.plan.theme != Theme::Dependences
    }

    /// A body that is one loop with a directive may share that directive.
    fn construct_around(&mut self, name: &str, clauses: &str, mut body: Lines) -> Lines {
        let is_one_loop =
            body.iter().filter(|line| !line.starts_with(' ')).count() == 3 && body[0].contains("acc loop");
        if !(is_one_loop && self.chance(2)) {
            return self.language.construct(name, clauses, body);
        }
        body[0] = body[0].replace("acc loop", &format!("acc {name} loop")) + clauses;
        body
    }

    /// The body of a `parallel` region with several gangs, which do not wait for each other between nests.
    fn gang_code(&mut self) -> Lines {
        let before = self.list(0..=1, |this| {
            let value = this.value();
            if this.chance(3) { this.keep(value).1 } else { Vec::new() }
        });
        let most = if self.oddity(1) { 2 } else { 1 };
        [before, self.gang_array(), self.list(1..=most, Self::outer_nest)].concat()
    }

    /// Sometimes, an array of which each gang has a copy, and the code that changes that copy.
    fn gang_array(&mut self) -> Lines {
        if !self.oddity(5) {
            return Vec::new();
        }
        self.part(|this| {
            let length = this.choose(&[4, 70]);
            let (array, is_filled) = (this.add_work_array(length), this.chance(2));
            let name = if is_filled { "private" } else { "firstprivate" };
            this.construct_clauses += &clause(name, [&this.arrays[array].name]);
            let set = &mut |this: &mut Self| {
                let (value, at) = (this.value(), this.any_index());
                this.language.assign(&this.element(array, &[at]), value.text)
            };
            let lines = this.sequential_loop(Span::Whole(if is_filled { length } else { 2 }), set);
            this.scope.work_arrays.push(array);
            lines
        })
    }

    /// A statement of a region that means what its code means in order.
    fn region_statement(&mut self) -> Lines {
        let block = |this: &mut Self| this.list(1..=2, Self::region_statement);
        let may_promise = self.construct != Construct::Parallel && self.may_promise();
        match self.choices.below(16) {
            11 if self.scope.indices.is_empty() => self.sequential_loop(Span::Whole(3), &mut { block }),
            12 if self.oddity(1) => self.branch(block),
            13 if self.oddity(1) => self.free_statement(),
            14 | 15 if !self.is_c() && self.oddity(1) => self.array_statement(),
            _ => {
                let nest = Nest { is_promised: self.chance(3) && may_promise, ..Nest::default() };
                let outer = mem::replace(&mut self.nest, nest);
                let lines = self.outer_nest();
                self.nest = outer;
                lines
            }
        }
    }

    fn outer_nest(&mut self) -> Lines {
        let (is_off_theme, is_shaped) = (self.oddity(3), self.chance(2));
        match self.plan.theme {
            Theme::Dependences if !is_off_theme && !self.nest.is_promised => return self.series(),
            Theme::Shapes if !is_off_theme => return self.shaped_nest(),
            Theme::Anything if is_off_theme && is_shaped => return self.shaped_nest(),
            _ => {}
        }
        let depth = self.choose(&[1, 1, 1, 2, 2, 3]);
        self.band(&vec![Span::Any; depth], &mut Self::block)
    }

    fn launch_clauses(&mut self, has_gangs: bool) -> String {
        let mut clauses = String::new();
        let sizes = [
            ("num_gangs", ["2", "1", "5", "33", "m + 1"]),
            ("num_workers", ["2", "1", "3", "4", "stride"]),
            ("vector_length", ["32", "64", "7", "128", "32 * stride"]),
        ];
        for (name, options) in sizes {
            if self.oddity(5) && (has_gangs || self.construct == Construct::Kernels) {
                clauses += &clause(name, [self.choose(&options)]);
            }
        }
        let may_stay = matches!(self.plan.mapping, Mapping::Implicit | Mapping::Clauses);
        clauses + if self.chance(20) && may_stay { " if(n > 4)" } else { "" }
    }

    fn region_data(&mut self) -> String {
        let arrays = match self.plan.mapping {
            // The rows of a table are not inferred if they may differ in length.
            Mapping::Implicit if self.used.is_jagged && self.is_c() => {
                let arrays = self.used.arrays.iter().map(|array| &self.arrays[*array]);
                let tables = arrays.filter(|array| array.layout == Layout::Described);
                clause("copy", tables.map(|table| table.whole(self.language)))
            }
            Mapping::Implicit => String::new(),
            Mapping::Clauses => self.data_clauses(),
            _ => match self.choices.below(3) {
                // C's pointers would be inferred again, with no clause in sight.
                0 if self.plan.mapping == Mapping::Structured => String::new(),
                1 => " default(present)".to_owned(),
                _ => clause("present", [self.holders(), self.sections(false), self.sections(true)].concat()),
            },
        };
        let names_scalars = self.construct != Construct::Kernels || self.chance(4);
        arrays + &clause("copy", self.used.scalars.iter().filter(|_| names_scalars))
    }

    /// With what has to follow the region.
    fn queue_clauses(&mut self) -> (String, Lines) {
        let (is_asynchronous, queue) = (self.chance(3), self.choose(&[1, 2]));
        match (is_asynchronous, self.plan.mapping) {
            (true, Mapping::Unstructured) => (format!(" async({queue}) wait({})", 3 - queue), Vec::new()),
            (false, Mapping::Unstructured) => (" wait".to_owned(), Vec::new()),
            (true, _) if self.chance(2) => {
                (format!(" async({queue})"), self.language.directive(format!("wait({queue})")))
            }
            _ => (String::new(), Vec::new()),
        }
    }
}
