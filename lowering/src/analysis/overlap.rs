//! Run-time tests that what one pointer writes is out of reach of the others.

use super::host_code::HostCode;
use super::polynomial::Polynomial;
use super::ranges::{Hull, Precision};
use super::storage::Segment;
use super::summary::{Access, Summary};
use crate::usage::speculatable;
use acc_ir::*;

/// The least and the greatest of some values.
type Ends = (Expr, Expr);

/// The bytes that the accesses of one location may touch.
pub struct Footprint<'s, 'a> {
    model: &'s Access<'a>,
    /// Where they all count from, unless they go through a table of pointers.
    pub base: Option<Expr>,
    /// The range of each subscript that chooses a pointer from such a table.
    rows: Vec<Hull>,
    bytes: Hull,
    is_written: bool,
}

impl<'s, 'a> Footprint<'s, 'a> {
    pub fn new(summary: &Summary<'a>, accesses: &[&'s Access<'a>]) -> Option<Self> {
        let model = accesses[0];
        let location = &model.path.storage.location;
        if !summary.context.memory.is_fixed(location) || accesses.iter().any(|access| access.escapes()) {
            return None;
        }
        let pointer = &model.path.last().pointer;
        let base = pointer.clone().unwrap_or(summary.function.place(location.root?).address());
        let is_flat =
            accesses.iter().all(|access| access.path.last().pointer == *pointer) && summary.context.is_evaluable(&base);
        let rows = if is_flat { Vec::new() } else { row_ranges(summary, accesses)? };
        let run =
            |access: &&Access| (summary.bytes(access.path.last()), access.scope, access.path.storage.ty.size() as i64);
        let bytes = summary.hull(accesses.iter().map(run), Precision::Loose);
        let bytes = bytes.or_else(|| declared_bytes(summary, model).filter(|_| is_flat))?;
        let is_written = accesses.iter().any(|access| access.writes());
        Some(Footprint { model, base: is_flat.then_some(base), rows, bytes, is_written })
    }

    /// The first and the last address of a footprint without rows.
    pub fn addresses(&self, summary: &Summary, code: &mut HostCode) -> Ends {
        let base = self.base.clone().expect("the footprint has no rows").convert(Type::I64);
        let (low, high) = code.ends(&self.bytes, &summary.atoms);
        (code.keep(base.clone() + low), code.keep(base + high))
    }

    /// Tells the runtime of each row's addresses.
    fn note_spans(&self, summary: &Summary, code: &mut HostCode) {
        let bytes = code.ends(&self.bytes, &summary.atoms);
        let rows: Vec<_> = self.rows.iter().map(|row| code.ends(row, &summary.atoms)).collect();
        let Access { path, .. } = self.model;
        let notes = match &self.base {
            Some(base) => vec![self.note(speculatable(code.function, base.clone()), &bytes, &code.span)],
            None => {
                let root = Root::Variable(path.storage.location.root.expect("a fixed location has a root"));
                self.note_rows(root, &path.segments[..path.segments.len() - 1], (&rows, &bytes), code)
            }
        };
        code.block.extend(notes);
    }

    fn note(&self, base: Expr, (low, high): &Ends, span: &Span) -> Statement {
        let [first, last] = [low, high].map(|end| base.clone().convert(Type::I64) + end.clone());
        Statement::operation(span, Operation::NoteSpan { first, last, is_written: self.is_written })
    }

    /// Follows each pointer of the first table, which is at `root`. Only conditions on data may keep the region from
    /// entries that do not exist, so the runtime reads them. All that lead nowhere count as one row.
    fn note_rows(&self, root: Root, tables: &[Segment], (rows, bytes): (&[Ends], &Ends), code: &mut HostCode) -> Block {
        let (span, mut steps, mut indices) = (code.span.clone(), tables[0].steps.clone(), Vec::new());
        for step in &mut steps {
            if let Step::Index(subscript) = step {
                let index = code.temporaries.add(Type::I64, &span);
                subscript.index = index.clone().load() + subscript.lower.clone();
                indices.extend(index.as_variable());
            }
        }
        let entry = speculatable(code.function, Place { ty: Type::Pointer, root, steps, is_volatile: false }.address());
        let (row, symbol) =
            (code.temporaries.add(Type::Pointer, &span), format!("{}table_entry", acc_abi::ENTRY_PREFIX));
        let read = StatementKind::Call { symbol, arguments: vec![entry], result: Some(row.clone()) };
        let mut follow = self.note(row.clone().load(), bytes, &span);
        if tables.len() > 1 {
            let root = Root::Target { pointer: row.clone().load(), aliasing: Aliasing::Any };
            let then = self.note_rows(root, &tables[1..], (&rows[indices.len()..], bytes), code);
            let condition = row.load().with(BinaryOp::NotEqual, Expr::null());
            follow = Statement::new(&span, StatementKind::If { condition, then, otherwise: vec![follow] });
        }
        let mut block = vec![Statement::new(&span, read), follow];
        for (index, (first, last)) in indices.into_iter().zip(rows.iter().cloned()).rev() {
            block = vec![Statement::counted(&span, Loop::new(index, first, last, Expr::index(1), block))];
        }
        block
    }
}

fn row_ranges(summary: &Summary, accesses: &[&Access]) -> Option<Vec<Hull>> {
    let layout = |access: &Access| {
        let tables = &access.path.segments[..access.path.segments.len() - 1];
        let subscripts = tables.iter().flat_map(|table| table.subscripts());
        let shape: Vec<_> =
            subscripts.flat_map(|subscript| [subscript.lower.clone(), subscript.stride.clone()]).collect();
        (!tables.iter().any(|table| table.irregular)).then_some(shape)
    };
    let shape = layout(accesses[0])?;
    let root = summary.function.place(accesses[0].path.storage.location.root?).address();
    let on_host =
        summary.function.variables[accesses[0].path.storage.location.root?].host()?.coverage != Coverage::DevicePointer;
    let is_known = on_host && shape.iter().chain([&root]).all(|expr| summary.context.is_evaluable(expr));
    if !is_known || accesses.iter().any(|access| layout(access).as_ref() != Some(&shape)) {
        return None;
    }
    let row = |position: usize| {
        let runs = accesses
            .iter()
            .filter_map(|access| Some((access.all_subscripts().nth(position)?.clone(), access.scope, 1)));
        let exact = summary.hull(runs.clone(), Precision::Exact);
        exact.or_else(|| named_rows(summary, accesses[0], position)).or_else(|| summary.hull(runs, Precision::Plain))
    };
    (0..shape.len() / 2).map(row).collect()
}

/// The ranges and the element's size in the one clause of the region that names a pointer's target.
fn named_section<'c>(summary: &Summary<'c>, root: VarId) -> Option<(&'c [DataRange], &'c Expr)> {
    let mut items = summary.context.data.iter().filter(|item| item.variable == Some(root) && item.through_pointer);
    // `present(a[0:1])` only finds the data, and says nothing of how much of it is used.
    let is_token = |ranges: &[DataRange]| matches!(ranges, [only] if matches!(only.count.as_integer(), Some(0 | 1)));
    match (&items.next()?.extent, items.next()) {
        (DataExtent::Section { element_size, ranges, .. }, None) if !is_token(ranges) => Some((ranges, element_size)),
        _ => None,
    }
}

/// The rows that such a clause names at one level of a table.
fn named_rows(summary: &Summary, model: &Access, level: usize) -> Option<Hull> {
    let (location, atoms) = (&model.path.storage.location, &summary.atoms);
    let ranges = named_section(summary, location.root?).filter(|_| location.hops.iter().all(Vec::is_empty))?.0;
    let range = ranges.get(level).filter(|_| ranges[..=level].iter().all(|range| range.indirect))?;
    let [first, count] = [&range.first, &range.count].map(|expr| atoms.polynomial(expr));
    let last = &(&first + &count) + -1;
    (atoms.is_evaluable(&first) && atoms.is_evaluable(&last)).then(|| Hull::between(first, last))
}

/// The whole of a variable, or the section that a clause of the region names.
fn declared_bytes(summary: &Summary, model: &Access) -> Option<Hull> {
    let location = &model.path.storage.location;
    let (root, atoms) = (location.root?, &summary.atoms);
    let (ranges, element_size): (Vec<[Expr; 3]>, _) = if location.hops.is_empty() {
        let variable = &summary.function.variables[root];
        let range = |dimension: &Dimension| Some([Expr::index(0), dimension.extent.clone()?, dimension.stride.clone()]);
        (variable.dimensions.iter().map(range).collect::<Option<_>>()?, Expr::index(variable.ty.size() as i64))
    } else {
        let (ranges, element_size) = named_section(summary, root).filter(|_| location.hops == [Vec::new()])?;
        let range =
            |range: &DataRange| (!range.indirect).then(|| [&range.first, &range.count, &range.stride].map(Expr::clone));
        (ranges.iter().map(range).collect::<Option<_>>()?, element_size.clone())
    };
    let (mut low, mut high) = (Expr::index(0), element_size - 1);
    for [first, count, stride] in ranges {
        let (start, end) = (first.clone() * stride.clone(), (first + count - 1) * stride);
        low = low + start.clone().with(BinaryOp::Min, end.clone());
        high = high + start.with(BinaryOp::Max, end);
    }
    let [low, high]: [Polynomial; 2] = [low, high].map(|end| atoms.polynomial(&end));
    (atoms.is_evaluable(&low) && atoms.is_evaluable(&high)).then(|| Hull::between(low, high))
}

/// Whether two runs of addresses have none in common. An empty run ends far below its start.
pub fn are_apart(first: &Ends, second: &Ends) -> Expr {
    let ends_before = |a: &Ends, b: &Ends| a.1.clone().with(BinaryOp::Less, b.0.clone());
    ends_before(first, second).with(BinaryOp::BitOr, ends_before(second, first))
}

/// Whether no written row of these footprints shares an address with any other row.
pub fn rows_are_apart<'f, 's: 'f, 'a: 's>(
    summary: &Summary,
    footprints: impl Iterator<Item = &'f Footprint<'s, 'a>>,
    code: &mut HostCode,
) -> Expr {
    footprints.for_each(|footprint| footprint.note_spans(summary, code));
    let result = code.temporaries.add(Type::I64, &code.span);
    let test = Operation::SpansAreApart(result.as_variable().expect("a temporary is a variable"));
    code.block.push(Statement::operation(&code.span, test));
    result.load().with(BinaryOp::NotEqual, Expr::index(0))
}
