//! Makes a program that is a time loop around calls of stencils, with swaps, copies back, updates, sums, residuals, boundaries in
//! regions or in the stencil, early exits and host code that reads and writes the arrays. Sums are reduced by a modulus, so all arithmetic is exact.

use super::choices::{Choices, Decisions};
use super::language::{Kind, Language, Lines, Program, commas, enclose};

const INDICES: [&str; 3] = ["i", "j", "k"];
const SIZES: [&str; 3] = ["n", "m", "l"];
const SWEEPS: usize = 2;

struct Generator<'a> {
    choices: Choices,
    language: Language,
    name: &'a str,
    kind: Kind,
    /// Fastest first.
    sizes: Vec<usize>,
    /// How many cells at each end of each axis no sweep writes.
    margins: Vec<i64>,
    /// The sweeps set those cells too, in another way.
    has_rim: bool,
    /// In C, an array is one row of elements.
    is_flat: bool,
    has_data_region: bool,
    /// Most regions go on a queue, and the others wait for it.
    is_queued: bool,
}

pub fn generate(name: &str, language: Language, mut choices: Choices) -> (Program, Decisions) {
    let (rank, kind) = ([2, 2, 3, 2, 3, 1][choices.below(6)], [Kind::Int, Kind::Double, Kind::Float][choices.below(3)]);
    let options: [&[usize]; 3] = match rank {
        1 => [&[40, 9, 700], &[], &[]],
        2 => [&[23, 9, 70, 263], &[17, 8, 101], &[]],
        _ => [&[12, 37], &[9, 31], &[8, 23]],
    };
    let sizes = options[..rank].iter().map(|sizes| sizes[choices.below(sizes.len())]).collect();
    let margins = (0..rank).map(|_| if rank < 3 { [1, 1, 2, 0, 3][choices.below(5)] } else { 1 }).collect();
    let (is_flat, has_data_region) = (language == Language::C && choices.below(2) == 1, choices.below(2) == 1);
    let is_queued = has_data_region && choices.below(3) == 2;
    let has_rim = choices.below(3) == 2;
    let mut generator =
        Generator { choices, language, name, kind, sizes, margins, has_rim, is_flat, has_data_region, is_queued };
    let mut procedures: Vec<_> = (0..SWEEPS).map(|number| generator.sweep(number)).collect();
    procedures.extend([
        generator.copy(),
        generator.boundary(),
        generator.update("update", rank),
        generator.update("stream", 1),
    ]);
    procedures.extend([generator.sum("sum", rank), generator.sum("dot", 1), generator.residual()]);
    let main = generator.main();
    let is_called = |procedure: &Lines| {
        let name =
            procedure[0].split('(').rfind(|part| part.contains(name)).and_then(|part| part.split(' ').next_back());
        name.is_some_and(|name| main.iter().any(|line| line.contains(&format!("{name}("))))
    };
    procedures.retain(is_called);
    let regions = procedures.len();
    procedures.push(main);
    let text = match language {
        Language::C => procedures.concat(),
        Language::Fortran => {
            let heading =
                [format!("module {name}_module"), "use harness".into(), "implicit none".into(), "contains".into()];
            [heading.into(), procedures.concat(), vec!["end module".to_owned()]].concat()
        }
    };
    (Program { name: name.to_owned(), text, routines: Default::default(), regions }, generator.choices.finish())
}

impl Generator<'_> {
    fn rank(&self) -> usize {
        self.sizes.len()
    }

    fn chance(&mut self, one_in: usize) -> bool {
        self.choices.below(one_in) == one_in - 1
    }

    /// Subscripts come fastest first, and count from 0.
    fn element(&self, array: &str, subscripts: &[String]) -> String {
        match self.language {
            Language::Fortran => format!("{array}({})", commas(subscripts)),
            Language::C if self.is_flat => {
                let add = |sum: String, (at, size): (&String, &str)| format!("({sum}) * {size} + {at}");
                format!("{array}[{}]", subscripts.iter().zip(SIZES).rev().fold("0".to_owned(), add))
            }
            Language::C => subscripts.iter().rev().fold(array.to_owned(), |text, at| format!("{text}[{at}]")),
        }
    }

    fn neighbour(&self, array: &str, offset: &[i64]) -> String {
        let subscripts: Vec<_> = offset.iter().zip(INDICES).map(|(by, index)| format!("{index} + ({by})")).collect();
        self.element(array, &subscripts)
    }

    fn centre(&self, array: &str) -> String {
        self.neighbour(array, &[0; 3][..self.rank()])
    }

    /// A procedure of the arrays `to`, `from` and `f`, and the scalars `shift` and `total`.
    fn procedure(&self, name: &str, rank: usize, body: Lines) -> Lines {
        let (ty, sizes) = (self.language.type_name(self.kind), &SIZES[..rank]);
        if self.language == Language::C {
            let rows = if self.is_flat { &[] } else { &sizes[..sizes.len() - 1] };
            let rows: String = rows.iter().rev().map(|size| format!("[{size}]")).collect();
            let arrays = commas(["to", "from", "f"].map(|array| format!("{ty} (*{array}){rows}")));
            let heading = format!("static long {}_{name}(int n, int m, int l, {arrays}, int shift) {{", self.name);
            return enclose(
                heading,
                [vec!["long total = 0;".to_owned()], body, vec!["return total;".to_owned()]].concat(),
                "}",
            );
        }
        let shape = commas(sizes.iter().map(|size| format!("0:{size} - 1")));
        let declarations = [
            "integer :: n, m, l, shift, i, j, k, r".into(),
            format!("{ty} :: part"),
            format!("{ty}, dimension({shape}) :: to, from, f"),
            "total = 0".into(),
        ];
        let heading = format!("integer(8) function {}_{name}(n, m, l, to, from, f, shift) result(total)", self.name);
        enclose(heading, [declarations.into(), body].concat(), "end function")
    }

    fn region(&mut self, axes: impl IntoIterator<Item = usize>, clauses: &str, body: Lines) -> Lines {
        let axes = Vec::from_iter(axes);
        let nest = axes.iter().fold(body, |body, &axis| {
            let (index, size, margin) = (INDICES[axis], SIZES[axis], self.margins[axis]);
            let c = format!("for (int {index} = {margin}; {index} < {size} - {margin}; {index}++)");
            self.language.repeat(&self.language.pick(c, format!("do {index} = {margin}, {size} - 1 - {margin}")), body)
        });
        let waits = self.is_queued && (!clauses.is_empty() || self.chance(8));
        let queue = if waits {
            " wait(1)"
        } else if self.is_queued {
            " async(1)"
        } else {
            ""
        };
        match self.chance(3) {
            true => self.language.construct("kernels", queue, nest),
            false => [self.language.directive(format!("parallel loop collapse({}){clauses}{queue}", axes.len())), nest]
                .concat(),
        }
    }

    /// An index moved by so many cells, which wraps round, stops or turns back at the ends of its axis.
    fn folded_index(&mut self, axis: usize, by: i64) -> String {
        let (language, size, moved) = (self.language, SIZES[axis], format!("({} + ({by}))", INDICES[axis]));
        let (end, passes) = if by < 0 {
            ("0".into(), format!("{moved} < 0"))
        } else {
            (format!("({size} - 1)"), format!("{moved} >= {size}"))
        };
        match self.choices.below(6) {
            _ if by == 0 => moved,
            0 if language == Language::Fortran => format!("modulo({moved}, {size})"),
            0 | 1 => language.remainder(&format!("{moved} + {size}"), size),
            2 => language.choice(&passes, &format!("{moved} - ({}) * {size}", by.signum()), &moved),
            3 => language.extreme(by < 0, &moved, &end),
            4 => language.choice(&passes, &format!("2 * {end} - {moved}"), &moved),
            // This one is far from any face.
            _ => language.choice(&passes, &if self.chance(4) { format!("{size} / 2") } else { end }, &moved),
        }
    }

    /// Sets the cells outside the margins in one way, and may set the others in another.
    fn guarded(&mut self, inside: Lines) -> Lines {
        let (language, to) = (self.language, self.centre("to"));
        let tests = self.margins.iter().enumerate().flat_map(|(axis, margin)| {
            [format!("{} >= {margin}", INDICES[axis]), format!("{} < {} - {margin}", INDICES[axis], SIZES[axis])]
        });
        let is_inside = Vec::from_iter(tests).join(language.pick(" && ", " .and. "));
        let rim = match self.choices.below(6) {
            0 => Vec::new(),
            1 => language.assign(&to, self.centre("from")),
            2 => language.assign(&to, "shift"),
            3 => language.assign(&to, self.centre("f")),
            4 => language.assign(&to, self.modulus(&format!("{to} + 1"))),
            _ => language.branch("i == 0", language.assign(&to, 5), Vec::new()),
        };
        language.branch(&is_inside, inside, rim)
    }

    fn sweep(&mut self, number: usize) -> Lines {
        let (language, count, is_star) = (self.language, 1 + self.choices.below(5), !self.chance(3));
        let (is_folded, mut terms) = (self.has_rim && self.chance(2), Vec::new());
        for _ in 0..count {
            let along = self.choices.below(self.rank());
            let reach = |axis: usize| if is_star && axis != along { 0 } else { self.margins[axis] };
            let reaches: Vec<_> = (0..self.rank()).map(reach).collect();
            let offset: Vec<_> =
                reaches.iter().map(|reach| self.choices.below(2 * *reach as usize + 1) as i64 - reach).collect();
            let array = if self.chance(12) { "f" } else { "from" };
            terms.push(match is_folded {
                true => {
                    let at: Vec<_> = offset.iter().enumerate().map(|(axis, by)| self.folded_index(axis, *by)).collect();
                    self.element(array, &at)
                }
                false => self.neighbour(array, &offset),
            });
        }
        let extras =
            [self.centre("f"), "shift".to_owned(), format!("i - {}", INDICES[self.rank() - 1]), self.centre("from")];
        terms.extend(extras.into_iter().filter(|_| self.chance(3)));
        if self.chance(6) {
            let (mask, last) = (format!("{} > 0", self.centre("f")), terms.len() - 1);
            terms[last] = language.choice(&mask, &language.convert(self.kind, &terms[last]), &self.centre("from"));
        }
        let mut gathering = Vec::new();
        if !is_folded && self.chance(6) {
            let (axis, mut at) = (self.choices.below(self.rank()), INDICES.map(str::to_owned));
            at[axis] += " + r";
            let add = language.assign("part", format!("part + (r + 2) * {}", self.element("from", &at[..self.rank()])));
            let reach = self.margins[axis];
            let header = language
                .pick(format!("for (int r = -{reach}; r <= {reach}; r++)"), format!("do r = -{reach}, {reach}"));
            let start = language.assign(language.pick(&format!("{} part", language.type_name(self.kind)), "part"), 1);
            gathering = [start, language.repeat(&header, add)].concat();
            terms.push("part".to_owned());
        }
        let value = self.modulus(&terms.join(" + "));
        let (to, reduction) = (self.centre("to"), ["", "", "", "", "", "", "+", "max", "max"][self.choices.below(9)]);
        let mut body = language.assign(&to, &value);
        if self.chance(8) {
            body = language.branch(&format!("{value} > 9"), language.assign(&to, 1), body);
        }
        body.splice(..0, gathering);
        let term = language
            .convert(Kind::Long, &format!("{to} * 100 + {} + i * {}", self.centre("from"), INDICES[self.rank() - 1]));
        body.extend(match reduction {
            "+" => language.assign("total", format!("total + {term}")),
            "max" => language.branch(&format!("{term} > total"), language.assign("total", &term), Vec::new()),
            _ => Vec::new(),
        });
        let clause = if reduction.is_empty() { String::new() } else { format!(" reduction({reduction}:total)") };
        let body = if self.has_rim && !is_folded { self.guarded(body) } else { body };
        self.over_swept_box(&format!("sweep{number}"), &clause, body)
    }

    fn over_swept_box(&mut self, name: &str, clauses: &str, body: Lines) -> Lines {
        let own = self.margins.iter().map(|margin| if self.has_rim { 0 } else { *margin }).collect();
        let usual = std::mem::replace(&mut self.margins, own);
        let region = self.region(0..self.rank(), clauses, body);
        self.margins = usual;
        self.procedure(name, self.rank(), region)
    }

    /// The largest change from `to` to `from`, which it may then copy.
    fn residual(&mut self) -> Lines {
        let (language, old, new) = (self.language, self.centre("to"), self.centre("from"));
        let (ty, is_real) = (language.type_name(self.kind), self.kind.is_real());
        let absolute = language.pick(if is_real { "__builtin_fabs" } else { "__builtin_abs" }, "abs");
        let change = [format!("{absolute}({old} - {new})"), format!("2 * {new} - {old}"), format!("{old} - 3 * {new}")];
        let change = &change[self.choices.below(3)];
        let mut body = language.assign(
            "most",
            match is_real && language == Language::C {
                true => format!("fmax(most, {change})"),
                false => language.extreme(true, "most", &format!("({change})")),
            },
        );
        body.extend(language.assign(&old, new).into_iter().filter(|_| self.chance(2)));
        let mut lines = self.over_swept_box("residual", " reduction(max:most)", body);
        let [first, last] = [language.pick(2, 5), lines.len() - language.pick(2, 1)];
        lines.splice(last..last, language.assign("total", language.convert(Kind::Long, "most")));
        lines.splice(first..first, language.assign("most", 0));
        lines.splice(1..1, language.declare(ty, "most"));
        lines
    }

    fn modulus(&self, sum: &str) -> String {
        match self.kind {
            Kind::Int => self.language.remainder(sum, 19),
            kind => format!("{}({sum}, {})", self.language.pick("fmod", "mod"), self.language.convert(kind, "19")),
        }
    }

    /// A procedure whose region has a box of its own, which leaves out no cells or one at each end of an axis.
    fn in_own_box(&mut self, name: &str, rank: usize, clauses: &str, body: impl FnOnce(&mut Self) -> Lines) -> Lines {
        let own = (0..rank).map(|_| self.chance(3).into()).collect();
        let usual = std::mem::replace(&mut self.margins, own);
        let body = body(self);
        let region = self.region(0..rank, clauses, body);
        self.margins = usual;
        self.procedure(name, rank, region)
    }

    /// Adds a cell of `from`, which may be a neighbour, to each of `to`.
    fn update(&mut self, name: &str, rank: usize) -> Lines {
        self.in_own_box(name, rank, "", |this| {
            let offset: Vec<_> =
                (0..rank).map(|axis| this.margins[axis] * (this.choices.below(3) as i64 - 1)).collect();
            let to = this.neighbour("to", &[0; 3][..rank]);
            let value = this.modulus(&format!("{to} + {} + shift", this.neighbour("from", &offset)));
            let (store, is_conditional) = (this.language.assign(&to, value), this.chance(4));
            if is_conditional { this.language.branch(&format!("{to} < 11"), store, Vec::new()) } else { store }
        })
    }

    fn sum(&mut self, name: &str, rank: usize) -> Lines {
        self.in_own_box(name, rank, " reduction(+:total)", |this| {
            let [to, from] = ["to", "from"].map(|array| this.neighbour(array, &[0; 3][..rank]));
            this.language.assign(
                "total",
                format!("total + {}", this.language.convert(Kind::Long, &format!("{to} * {from} + i"))),
            )
        })
    }

    /// Mostly of the sweeps' own box.
    fn copy(&mut self) -> Lines {
        let body = self.language.assign(&self.centre("to"), self.centre("from"));
        if self.chance(3) {
            return self.in_own_box("copy", self.rank(), "", |_| body);
        }
        self.over_swept_box("copy", "", body)
    }

    /// Sets a plane near one face of the box from another.
    fn boundary(&mut self) -> Lines {
        let (rank, across) = (self.rank(), self.choices.below(self.rank()));
        let mut plane = |array: &str| {
            let depth = [0, 0, 1, 3][self.choices.below(4)];
            let mut at: Vec<_> = INDICES[..rank].iter().map(|index| index.to_string()).collect();
            at[across] = if self.chance(2) { depth.to_string() } else { format!("{} - 1 - {depth}", SIZES[across]) };
            self.element(array, &at)
        };
        let [to, own, other] = ["to", "to", "from"].map(&mut plane);
        let source = if self.chance(3) { other } else { own };
        let value = self.modulus(&format!("{source} + shift"));
        let axes: Vec<_> = (0..rank).filter(|axis| *axis != across).collect();
        let store = self.language.assign(&to, value);
        let region = match axes.is_empty() {
            true => self.language.construct("serial", if self.is_queued { " async(1)" } else { "" }, store),
            false => self.region(axes, "", store),
        };
        self.procedure("boundary", rank, region)
    }

    fn call(&self, procedure: &str, arrays: [&str; 3], shift: &str) -> Lines {
        let arrays = commas(arrays.map(|array| format!("{}{array}", self.language.pick("(void *)", ""))));
        let sizes = match procedure {
            "stream" | "dot" => format!("{}, 1, 1", self.sizes.iter().product::<usize>()),
            _ => commas(self.sizes.iter().chain([&1, &1]).take(3)),
        };
        self.language.assign("seen", format!("seen + {}_{procedure}({sizes}, {arrays}, {shift})", self.name))
    }

    fn note(&self, array: &str) -> Lines {
        let count: usize = self.sizes.iter().product();
        self.language.call(format!(
            "note_array({}, {array}, {count}, {})",
            self.language.text(array),
            self.kind as usize
        ))
    }

    /// What each step does.
    fn core(&mut self) -> Lines {
        let (language, form) = (self.language, self.choices.below(5));
        if form > 2 {
            return (0..2 + self.choices.below(4)).flat_map(|_| self.any_call()).collect();
        }
        let [first, second] = [0, usize::from(self.chance(4))].map(|number| format!("sweep{number}"));
        let (f, shift) = (if self.chance(6) { "u" } else { "c" }, if self.chance(5) { "step / 9" } else { "3" });
        let point = |to: &str, from: &str| language.statement(format!("{to} {} {from}", language.pick("=", "=>")));
        let rest = match form {
            0 => [point("t", "u"), point("u", "v"), point("v", "t")].concat(),
            1 => self.call("copy", ["u", "v", "c"], "0"),
            _ => self.call(&second, ["u", "v", "c"], shift),
        };
        let mut work = vec![self.call(&first, ["v", "u", f], shift), rest];
        if self.chance(3) {
            let mut residual = self.call("residual", ["u", "v", "c"], "0");
            if self.chance(5) {
                residual = language.branch(&format!("{} > 0", language.remainder("step", 12)), residual, Vec::new());
            }
            // Where it copies, the program needs no more.
            let at = 1 + usize::from(self.chance(4));
            work.splice(at..at + usize::from(at == 1 && self.chance(3)), [residual]);
        }
        for _ in 0..[0, 0, 1, 2][self.choices.below(4)] {
            let arrays =
                [["u", "v", "c"], ["v", "u", "c"], ["u", "c", "v"], ["c", "u", "v"]][self.choices.below(7) / 2];
            work.insert(self.choices.below(3), self.call("boundary", arrays, "step"));
        }
        work.concat()
    }

    fn any_call(&mut self) -> Lines {
        let procedures = ["update", "update", "update", "sum", "stream", "stream", "dot", "sweep0", "copy", "boundary"];
        let (procedure, mut arrays) = (procedures[self.choices.below(procedures.len())], ["u", "v", "c"]);
        arrays.swap(0, self.choices.below(3));
        arrays.swap(1, 1 + self.choices.below(2));
        self.call(procedure, arrays, "step")
    }

    /// What some steps do.
    fn interruption(&mut self) -> Lines {
        let (language, array) = (self.language, ["u", "v", "c"][self.choices.below(3)]);
        let count: usize = self.sizes.iter().product();
        let at = self.choices.below(count);
        let element = language.pick(format!("{array}[{at}]"), format!("{array}({at} + 1)"));
        let section = language.pick(format!("{array}[0:{count}]"), array.to_owned());
        let update = |side| {
            if self.has_data_region { language.directive(format!("update {side}({section}) wait")) } else { Vec::new() }
        };
        let action = match self.choices.below(6) {
            0 => {
                [update("self"), language.assign("seen", format!("seen + {}", language.convert(Kind::Long, &element)))]
                    .concat()
            }
            1 => [update("self"), language.assign(&element, 7), update("device")].concat(),
            2 => [update("self"), self.note(array)].concat(),
            3 => self.call(
                "boundary",
                [array, if array == "c" { "u" } else { "c" }, if array == "v" { "u" } else { "v" }],
                "0",
            ),
            4 => language.statement(language.pick("continue", "cycle")),
            _ => language.statement(language.pick("break", "exit")),
        };
        let period = [11, 17, 5, 1][self.choices.below(4)];
        language.branch(&format!("{} == 0", language.remainder("step", period)), action, Vec::new())
    }

    fn main(&mut self) -> Lines {
        let (language, count, steps) =
            (self.language, self.sizes.iter().product::<usize>(), 1 + self.choices.below(36));
        let mut body = self.core();
        for _ in 0..self.choices.open_list(0..=2) {
            self.choices.open_part();
            let (at, lines) = (usize::from(self.chance(4)), self.interruption());
            body = if at == 0 { [body, lines].concat() } else { [lines, body].concat() };
            self.choices.close_part();
        }
        self.choices.close_part();
        let header =
            language.pick(format!("for (int step = 1; step <= {steps}; step++)"), format!("do step = 1, {steps}"));
        let mut work = language.repeat(&header, body);
        if self.has_data_region {
            let sections = ["a", "b", "c"].map(|array| language.pick(format!("{array}[0:{count}]"), array.to_owned()));
            work.extend(language.directive("wait".to_owned()));
            work = language.construct("data", &format!(" copy({})", commas(sections)), work);
        }
        let ty = language.type_name(self.kind);
        let start = match language {
            Language::C => {
                let arrays = commas(["a", "b", "c"].map(|array| format!("*{array} = fenced({count} * sizeof({ty}))")));
                vec![format!("{ty} {arrays}, *u = a, *v = b, *t;"), "long seen = 0;".to_owned()]
            }
            Language::Fortran => vec![
                format!("{ty}, target, save :: a({count}), b({count}), c({count})"),
                format!("{ty}, pointer, contiguous :: u(:), v(:), t(:)"),
                "integer(8) :: seen; integer :: step; u => a; v => b; seen = 0".to_owned(),
            ],
        };
        let fill = |(salt, array)| language.call(format!("fill({array}, {count}, {}, -9, {salt})", self.kind as usize));
        let fills = [(11, "a"), (222, "b"), (3333, "c")].map(fill).concat();
        let seen = language.call(format!("note_number({}, seen)", language.text("seen")));
        let lines = [
            start,
            fills,
            work,
            seen,
            ["a", "b", "c"].map(|array| self.note(array)).concat(),
            language.call("end_program()"),
        ];
        let heading =
            language.pick(format!("static void {}(void) {{", self.name), format!("subroutine {}()", self.name));
        enclose(heading, lines.concat(), language.pick("}", "end subroutine"))
    }
}
