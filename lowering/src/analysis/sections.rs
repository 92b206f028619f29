//! The section of one array, or of one pointer's target, that a region touches.

use super::atoms::{all, any};
use super::host_code::{FAR, HostCode};
use super::polynomial::*;
use super::ranges::{Hull, Precision};
use super::storage::Segment;
use super::summary::{Access, Summary};
use super::unparse::unparse;
use crate::usage::speculatable;
use acc_ir::*;
use std::ops::Range;

/// A longer one would tell the reader nothing.
const LONGEST_BOUND: usize = 60;
/// A record with no more unused bytes than this moves whole.
const SPARE_BYTES: u64 = 4096;

/// Where some data is counted from.
#[derive(Clone, PartialEq)]
pub enum Anchor {
    Variable,
    /// Where the variable points.
    Target,
    /// Where this member of a record points.
    Member(Expr),
}

/// The accesses to the data at one anchor, and to the rows that pointers in that data lead to.
pub struct Use<'s, 'a> {
    pub root: VarId,
    pub anchor: Anchor,
    /// The number of each path's segment that starts at the anchor.
    pub depth: usize,
    pub accesses: Vec<&'s Access<'a>>,
}

pub struct Section {
    pub extent: DataExtent,
    pub spelling: String,
    pub usage: Usage,
    /// Its bounds are to be worked out only if the data is absent. They may then all be zero.
    pub is_costly: bool,
}

impl Section {
    pub fn new(extent: DataExtent, spelling: String) -> Section {
        Section { extent, spelling, usage: Usage::default(), is_costly: false }
    }

    pub fn overreaching(self, may_overreach: bool) -> Section {
        Section { usage: Usage { may_overreach: may_overreach.then(|| Expr::bool(true)), ..self.usage }, ..self }
    }
}

/// One dimension of a section.
pub struct Axis {
    /// The positions used, counted from 0. Nothing for all of them.
    pub used: Option<Hull>,
    pub shape: Dimension,
    pub indirect: bool,
    /// Whether `used` is exact, if the conditions on data are true.
    is_exact: bool,
    /// Its extent does not bind, as a parameter's first does not.
    is_hint: bool,
}

impl<'a> Use<'_, 'a> {
    pub fn origin(&self, summary: &Summary) -> Expr {
        match &self.anchor {
            Anchor::Variable => {
                summary.function.variables[self.root].host().map_or(Expr::null(), |host| host.address.clone())
            }
            Anchor::Target => summary.function.load(self.root),
            Anchor::Member(pointer) => speculatable(summary.function, pointer.clone()),
        }
    }

    pub fn name(&self, summary: &Summary) -> String {
        match &self.anchor {
            Anchor::Member(pointer) => unparse(summary.function, pointer),
            _ => summary.function.variables[self.root].name.clone(),
        }
    }

    pub fn without_size(&self, summary: &Summary) -> Section {
        Section::new(DataExtent::Unsized(self.origin(summary)), self.name(summary))
    }

    /// `Bool`: whether the region's conditions keep it from touching the data, which then need not be present.
    pub fn is_unused(&self, summary: &Summary, code: &mut HostCode) -> Option<Expr> {
        let runs = self.accesses.iter().map(|access| (Polynomial::default(), access.scope, 1));
        let hull = summary.hull(runs, Precision::Loose)?;
        Some(code.keep(all(hull.pieces.iter().map(|piece| !piece.evaluate(&summary.atoms).0))))
    }

    /// Whether the region goes past the declared end of the variable, or of a structure's last member.
    pub fn is_open_ended(&self, summary: &Summary<'a>) -> bool {
        match self.anchor {
            Anchor::Variable => summary.function.variables[self.root].dimensions.iter().any(Dimension::is_nominal),
            _ => self.level(summary, self.depth).leaves_record(),
        }
    }

    /// All the memory that follows the origin, for the runtime to cut down.
    pub fn open_ended(&self, summary: &Summary) -> Section {
        let (zero, one) = (Expr::index(0), Expr::index(1));
        let range = DataRange {
            first: zero.clone(),
            count: Expr::index(FAR),
            stride: one.clone(),
            lower: zero,
            indirect: false,
        };
        let extent = DataExtent::Section { origin: self.origin(summary), element_size: one, ranges: vec![range] };
        Section::new(extent, unparse_section(summary, self.name(summary), vec![":?".to_owned()])).overreaching(true)
    }

    /// All of a variable whose shape is known.
    pub fn whole(&self, summary: &Summary) -> Option<Section> {
        let variable = Some(&summary.function.variables[self.root]).filter(|_| self.anchor == Anchor::Variable)?;
        let range = |shape: &Dimension| {
            Some(DataRange {
                first: Expr::index(0),
                count: shape.extent.clone().filter(|_| !shape.is_nominal())?,
                stride: shape.stride.clone(),
                lower: shape.lower.clone(),
                indirect: false,
            })
        };
        let ranges = variable.dimensions.iter().map(range).collect::<Option<Vec<_>>>()?;
        let spelling = unparse_section(summary, self.name(summary), vec![":".to_owned(); ranges.len()]);
        let element_size = Expr::index(variable.ty.size() as i64);
        Some(Section::new(DataExtent::Section { origin: self.origin(summary), element_size, ranges }, spelling))
    }

    /// Whether the anchor may be the end of the data, as it is for a pointer that is only compared or walks down.
    pub fn may_stay_below_anchor(&self) -> bool {
        self.accesses.iter().all(|access| {
            let mut terms = access.subscripts.iter().skip(self.depth).take(1).flatten().flat_map(Polynomial::terms);
            access.escapes() || terms.any(|(_, factor)| factor < 0)
        })
    }

    /// From the first member that is used to the last, where that leaves out much of one record.
    pub fn of_large_record(&self, summary: &Summary<'a>) -> Option<Section> {
        let used = self.members(0).filter(|_| !self.is_open_ended(summary))?;
        let spare = match self.anchor {
            Anchor::Variable => summary.function.variables[self.root].ty.size().saturating_sub(used.end - used.start),
            Anchor::Target if summary.context.is_evaluable(&summary.function.load(self.root)) => used.start,
            _ => 0,
        };
        let [first, count, one] = [used.start, used.end - used.start, 1].map(|bytes| Expr::index(bytes as i64));
        let ranges = vec![DataRange { first, count, stride: one.clone(), lower: Expr::index(0), indirect: false }];
        let extent = DataExtent::Section { origin: self.origin(summary), element_size: one, ranges };
        (spare > SPARE_BYTES).then(|| Section::new(extent, self.name(summary)))
    }

    /// The bytes from the first member that is used to the last, if each access chooses one after `rank` subscripts.
    fn members(&self, rank: usize) -> Option<Range<u64>> {
        let member = |access: &&Access| match access.path.segments.get(self.depth)? {
            Segment { irregular: false, steps, .. } if !access.escapes() => {
                match steps.iter().enumerate().find(|(_, step)| matches!(step, Step::Member { .. }))? {
                    (at, Step::Member { offset, size, .. }) if at == rank && *size > 0 => Some(*offset..offset + size),
                    _ => None,
                }
            }
            _ => None,
        };
        let members: Vec<_> = self.accesses.iter().map(member).collect::<Option<_>>()?;
        members.into_iter().reduce(|one, other| one.start.min(other.start)..one.end.max(other.end))
    }

    pub fn has_jagged_rows(&self, summary: &Summary<'a>) -> bool {
        let deepest = self.accesses.iter().map(|access| access.path.segments.len()).max().unwrap_or(0);
        (self.depth + 1..deepest).any(|depth| self.level(summary, depth).is_jagged())
    }

    fn level<'l>(&'l self, summary: &'l Summary<'a>, depth: usize) -> Level<'l, 'a> {
        let accesses = self.accesses.iter().copied().filter(|access| access.path.segments.len() > depth);
        Level { summary, depth, accesses: accesses.collect() }
    }

    /// `precision` is for the dimensions that have no extent to keep a range inside.
    pub fn inferred(&self, summary: &Summary<'a>, precision: Precision, code: &mut HostCode) -> Option<Section> {
        let (axes, element_size) = self.axes(summary, precision)?;
        let spelling =
            unparse_section(summary, self.name(summary), axes.iter().map(|axis| axis.unparse(summary)).collect());
        let ranges: Vec<_> = axes.iter().map(|axis| axis.range(summary, code)).collect();
        let is_certain = summary.are_certain(&self.accesses);
        let is_direct = !axes.iter().any(|axis| axis.indirect);
        let may_end_in_column = summary.function.language == Language::Fortran
            && self.anchor == Anchor::Variable
            && matches!(&axes[..], [slowest, _, ..] if slowest.shape.extent.is_none());
        let is_uneven = (!is_direct || may_end_in_column) && !self.uses_rows_alike(summary, is_direct);
        let may_overreach = any(axes.iter().zip(&ranges).map(|(axis, range)| match &axis.shape.extent {
            _ if is_uneven => Expr::bool(true),
            _ if is_certain && axis.is_exact => Expr::bool(false),
            Some(extent) if axis.is_hint => leaves(range, extent),
            extent => Expr::bool(extent.is_none()),
        }));
        let usage = Usage {
            may_overreach: Some(may_overreach).filter(|condition| condition.as_integer() != Some(0)),
            is_all_used: is_certain && !is_uneven && axes.iter().all(|axis| axis.is_exact) && !axes.is_empty(),
            members: self.members(axes.len()).filter(|used| is_direct && used.end <= element_size && !axes.is_empty()),
            ..Usage::default()
        };
        let element_size = Expr::index(element_size as i64);
        let extent = DataExtent::Section { origin: self.origin(summary), element_size, ranges };
        Some(Section { usage, ..Section::new(extent, spelling) })
    }

    /// Whether the accesses go equally far into their rows, and step over no row that has a pointer of its own.
    /// Otherwise the section's rows may be shorter than it is wide, or may not exist.
    fn uses_rows_alike(&self, summary: &Summary<'a>, is_direct: bool) -> bool {
        let deepest = self.accesses.iter().map(|access| access.subscripts.len()).max().unwrap_or(0);
        let shapes = self.accesses.iter().filter(|access| access.subscripts.len() == deepest).map(|access| {
            let subscripts = access.subscripts[self.depth..].concat();
            let (column, rows) = subscripts.split_last()?;
            let steps_over = |row: &Polynomial| {
                let mut loops = summary.loops_around(access.scope).filter(|counted| row.mentions(counted.index));
                loops.any(|counted| {
                    let step = row.split(counted.index).and_then(|(factor, _)| (&factor * &counted.step).as_constant());
                    !matches!(step, Some(1 | -1))
                })
            };
            // A stencil's neighbours lie in rows like its own.
            let columns = summary.hull([(column + -column.constant_term(), access.scope, 1)], Precision::Loose)?;
            let fixed_rows: Vec<_> = rows.iter().filter(|_| !is_direct).map(Polynomial::as_constant).collect();
            (is_direct || !rows.iter().any(steps_over)).then(|| (columns.ends_to_show(&summary.atoms), fixed_rows))
        });
        let shapes: Option<Vec<_>> = shapes.collect();
        shapes.is_some_and(|shapes| shapes.windows(2).all(|pair| pair[0] == pair[1]))
    }

    /// Slowest first, with the size of an element.
    pub fn axes(&self, summary: &Summary<'a>, precision: Precision) -> Option<(Vec<Axis>, u64)> {
        let is_moved =
            self.anchor == Anchor::Target && !summary.context.is_evaluable(&summary.function.load(self.root));
        if is_moved || self.has_jagged_rows(summary) || self.accesses.iter().any(|access| access.escapes()) {
            return None;
        }
        let deepest = self.accesses.iter().map(|access| access.path.segments.len() - 1).max()?;
        let (mut axes, mut element_size) = (Vec::new(), 0);
        for depth in self.depth..=deepest {
            let level = self.level(summary, depth);
            let declared = Some(&summary.function.variables[self.root]).filter(|_| depth == 0);
            let (more, size) = level
                .by_dimension(declared, precision)
                .or_else(|| level.by_bytes(declared, precision).filter(|_| depth == deepest))?;
            if depth < deepest && more.is_empty() {
                return None;
            }
            axes.extend(more);
            axes.last_mut().into_iter().for_each(|axis| axis.indirect = depth < deepest);
            element_size = size;
        }
        Some((axes, element_size))
    }
}

/// `Bool`: whether the range goes outside the extent.
fn leaves(range: &DataRange, extent: &Expr) -> Expr {
    let end = range.first.clone() + range.count.clone();
    any([range.first.clone().with(BinaryOp::Less, Expr::index(0)), end.with(BinaryOp::Greater, extent.clone())])
}

/// The accesses that pass through one variable, or through one level of pointers.
struct Level<'s, 'a> {
    summary: &'s Summary<'a>,
    depth: usize,
    accesses: Vec<&'s Access<'a>>,
}

impl Level<'_, '_> {
    fn segment<'p>(&self, access: &'p Access) -> &'p Segment {
        &access.path.segments[self.depth]
    }

    /// The subscripts that come before any member.
    fn leading<'p>(&self, access: &'p Access) -> Vec<&'p Subscript> {
        let segment = self.segment(access);
        segment
            .subscripts()
            .take(segment.steps.iter().take_while(|step| matches!(step, Step::Index(_))).count())
            .collect()
    }

    fn value_size(&self, access: &Access) -> u64 {
        if self.depth + 1 == access.path.segments.len() { access.path.storage.ty.size() } else { Type::Pointer.size() }
    }

    /// How far into an element the access reaches.
    fn reach(&self, access: &Access) -> u64 {
        match self.segment(access).steps.get(self.leading(access).len()) {
            Some(Step::Member { offset, size, .. }) => offset + size,
            _ => self.value_size(access),
        }
    }

    /// Whether a subscript may go past a C member that is declared with one element or none.
    fn leaves_record(&self) -> bool {
        let leaves = |steps: &[Step]| match steps {
            [Step::Member { size, .. }, Step::Index(at)] => {
                at.stride.as_integer().is_some_and(|stride| stride >= *size as i64)
                    && (*size == 0 || at.index != at.lower)
            }
            _ => false,
        };
        let in_one_record = |access: &&&Access| {
            let steps = &self.segment(access).steps;
            !matches!(steps.first(), Some(Step::Index(at)) if at.index != at.lower)
        };
        let mut pairs =
            self.accesses.iter().filter(in_one_record).flat_map(|access| self.segment(access).steps.windows(2));
        self.depth > 0 && self.summary.function.language == Language::C && pairs.any(leaves)
    }

    fn by_dimension(&self, declared: Option<&Variable>, precision: Precision) -> Option<(Vec<Axis>, u64)> {
        let (summary, atoms) = (self.summary, &self.summary.atoms);
        let model = self.accesses.iter().map(|access| self.leading(access)).max_by_key(Vec::len)?;
        let reach = self.accesses.iter().map(|access| self.reach(access)).max()?;
        let (mut shapes, element_size) = match declared {
            Some(variable) => (variable.dimensions.clone(), variable.ty.size()),
            None => self.pointed_shape(&model, reach),
        };
        let fits = |access: &&Access| {
            let leading = self.leading(access);
            let strides =
                leading.iter().zip(&shapes).all(|(a, b)| atoms.polynomial(&a.stride) == atoms.polynomial(&b.stride));
            !self.segment(access).irregular && strides && (leading.len() == shapes.len() || leading.is_empty())
        };
        let is_known = declared.is_some() || shapes.iter().all(|shape| summary.context.is_evaluable(&shape.stride));
        if !is_known || reach > element_size || self.leaves_record() || !self.accesses.iter().all(fits) {
            return None;
        }
        shapes.iter_mut().filter(|shape| shape.is_nominal()).for_each(|shape| shape.extent = None);
        // Fortran's rules bind, but old programs break them with any constant.
        let is_constant =
            shapes.first().is_some_and(|shape| shape.extent.as_ref().and_then(Expr::as_integer).is_some());
        let is_parameter = (summary.function.language == Language::C || is_constant)
            && declared.and_then(Variable::host).is_some_and(|host| host.lifetime == Lifetime::Argument);
        let position = |access: &Access, dimension: usize| match self.leading(access).is_empty() {
            true => Polynomial::default(),
            false => access.subscripts[self.depth][dimension].clone(),
        };
        // Old programs run through several dimensions with one subscript, as in `a(i,1)` or `a[0][i]`.
        let may_run_on = |dimension: usize| {
            let is_in_first_row = |access: &&Access| position(access, dimension - 1).is_zero();
            dimension > 0 && self.accesses.iter().all(is_in_first_row) && summary.are_certain(&self.accesses)
        };
        let axis = |(dimension, shape): (usize, Dimension)| {
            let hull = |precision| {
                let runs = self.accesses.iter().map(|access| (position(access, dimension), access.scope, 1));
                summary.hull(runs, precision)
            };
            if shape.extent.is_none() {
                return Some(Axis::new(Some(hull(precision)?), shape, precision == Precision::Exact));
            }
            let (used, is_hint) = (hull(Precision::Loose), is_parameter && dimension == 0 || may_run_on(dimension));
            let is_worth_asking = used.is_some() && (is_hint || summary.are_certain(&self.accesses));
            Some(match is_worth_asking.then(|| hull(Precision::Exact)).flatten() {
                exact @ Some(_) if is_hint => Axis { is_hint, ..Axis::new(exact, shape, true) },
                exact => Axis::new(used.clone(), shape, exact.is_some() && exact == used),
            })
        };
        Some((shapes.into_iter().enumerate().map(axis).collect::<Option<_>>()?, element_size))
    }

    /// What the subscripts say of the shape of a pointer's target. C's rows are dense.
    fn pointed_shape(&self, subscripts: &[&Subscript], reach: u64) -> (Vec<Dimension>, u64) {
        let (atoms, is_c) = (&self.summary.atoms, self.summary.function.language == Language::C);
        let mut shapes: Vec<Dimension> = Vec::new();
        for Subscript { lower, stride, .. } in subscripts {
            let row = shapes
                .last()
                .filter(|_| is_c)
                .map(|outer| atoms.polynomial(&outer.stride).divide(&atoms.polynomial(stride)));
            let extent = row.filter(|(_, rest)| rest.is_zero()).map(|(extent, _)| atoms.expr(&extent));
            shapes.push(Dimension { lower: lower.clone(), extent, stride: stride.clone() });
        }
        let stride = shapes.last().and_then(|shape| shape.stride.as_integer()).filter(|_| is_c);
        if shapes.is_empty() && (is_c || self.depth > 1) {
            shapes.push(Dimension { lower: Expr::index(0), extent: None, stride: Expr::index(reach as i64) });
        }
        (shapes, stride.map_or(reach, i64::unsigned_abs))
    }

    /// For accesses that do not agree on a shape: one run of elements, or failing that of bytes.
    fn by_bytes(&self, declared: Option<&Variable>, precision: Precision) -> Option<(Vec<Axis>, u64)> {
        if declared.is_some_and(|variable| {
            variable.elements().is_some() && !variable.dimensions.iter().any(Dimension::is_nominal)
        }) {
            return None;
        }
        let offsets: Vec<_> = self.accesses.iter().map(|access| self.summary.bytes(self.segment(access))).collect();
        let size = self.value_size(self.accesses[0]) as i64;
        let is_uniform = self.accesses.iter().all(|access| self.value_size(access) as i64 == size)
            && offsets.iter().all(|offset| offset.divide(&size.into()).1.is_zero());
        let unit = if is_uniform { size.max(1) } else { 1 };
        let run = |(access, offset): (&&Access, &Polynomial)| {
            (offset.divide(&unit.into()).0, access.scope, self.value_size(access) as i64 / unit)
        };
        let used = self.summary.hull(self.accesses.iter().zip(&offsets).map(run), precision)?;
        let lower = Expr::index((self.summary.function.language == Language::Fortran).into());
        let shape = Dimension { lower, extent: None, stride: Expr::index(unit) };
        Some((vec![Axis::new(Some(used), shape, precision == Precision::Exact)], unit as u64))
    }

    /// Whether every access stops at a column that depends on its row. The rows may then be just that long.
    fn is_jagged(&self) -> bool {
        self.accesses.iter().all(|access| {
            let varying = |values: &[Polynomial]| {
                let atoms = values.iter().flat_map(Polynomial::atoms);
                atoms.filter(|atom| !self.summary.atoms.meaning(*atom).is_evaluable).collect::<Vec<_>>()
            };
            let (rows, columns) =
                (varying(&access.subscripts[..self.depth].concat()), varying(&access.subscripts[self.depth]));
            let limits_by_row = |fact: &Polynomial| {
                let limits =
                    fact.terms().any(|(monomial, factor)| factor < 0 && monomial.iter().any(|a| columns.contains(a)));
                limits && fact.any_atom(|atom| rows.contains(&atom) && !columns.contains(&atom))
            };
            let facts = self.summary.facts_at(access.scope);
            facts.iter().filter(|choice| choice.len() == 1).flat_map(facts_in).any(limits_by_row)
        })
    }
}

impl Axis {
    fn new(used: Option<Hull>, shape: Dimension, is_exact: bool) -> Axis {
        Axis { used, shape, indirect: false, is_exact, is_hint: false }
    }

    fn range(&self, summary: &Summary, code: &mut HostCode) -> DataRange {
        let [stride, extent] = [Some(&self.shape.stride), self.shape.extent.as_ref()]
            .map(|expr| Some(speculatable(summary.function, expr?.clone())));
        let (mut first, mut last) = match &self.used {
            Some(hull) => code.ends(hull, &summary.atoms),
            None => (Expr::index(0), Expr::index(i64::MAX - 1)),
        };
        if let Some(extent) = extent.filter(|_| !self.is_hint) {
            (first, last) = (first.with(BinaryOp::Max, Expr::index(0)), last.with(BinaryOp::Min, extent - 1));
        }
        let count = code.keep((last - first.clone() + 1).with(BinaryOp::Max, Expr::index(0)));
        let first =
            code.keep(Expr::select(count.clone().with(BinaryOp::Greater, Expr::index(0)), first, Expr::index(0)));
        let lower = speculatable(summary.function, self.shape.lower.clone());
        DataRange { first, count, stride: stride.expect("an axis has a stride"), lower, indirect: self.indirect }
    }

    /// `first:count` or `first:last`, without the ends that are the array's own.
    pub fn unparse(&self, summary: &Summary) -> String {
        let atoms = &summary.atoms;
        let Some((low, high)) = self.used.as_ref().and_then(|hull| hull.ends_to_show(atoms)) else {
            return ":".to_owned();
        };
        let extent = self.shape.extent.as_ref().map(|extent| atoms.polynomial(extent));
        let is_clamped = extent.is_some() && low.as_constant().is_some_and(|low| low < 0);
        let low = if is_clamped { Polynomial::default() } else { low };
        let reaches_end = extent.is_some_and(|extent| (&high + 1).distance(&extent).is_some_and(|over| over >= 0));
        let lower = atoms.polynomial(&self.shape.lower);
        let end = if summary.function.language == Language::C { &(&high - &low) + 1 } else { &high + &lower };
        let show = |value: &Polynomial, is_implied: bool| match unparse(summary.function, &atoms.expr(value)) {
            text if is_implied || text.contains('?') => String::new(),
            text if text.len() > LONGEST_BOUND => "?".to_owned(),
            text => text,
        };
        format!("{}:{}", show(&(&low + &lower), low.is_zero()), show(&end, reaches_end))
    }
}

pub fn unparse_section(summary: &Summary, name: String, mut ranges: Vec<String>) -> String {
    match summary.function.language {
        _ if ranges.is_empty() => name,
        Language::C => format!("{name}[{}]", ranges.join("][")),
        Language::Fortran => {
            ranges.reverse();
            format!("{name}({})", ranges.join(","))
        }
    }
}
