//! Gives each **run** of repeated nests a fused kernel, and has each of its members describe itself to the runtime.
//!
//! Nothing is proved here. The nests may be in different procedures, and only the runtime sees which arrays they have. It
//! chooses the members that go together each time, and the others do nothing. See `acc_abi::fusion`.
//!
//! ```text
//! is_fused = nest(3)    =>    is_fused = fuse(its cells, its values, how its accesses move, its seats)
//! ```

use super::members::{Run, launcher};
use super::nests::PLACEHOLDER;
use super::records::{Fields, cells, records, walk, words};
use crate::analysis::Access;
use crate::builder::{Builder, Code};
use crate::fusible::Candidate;
use crate::kernel::KernelPass;
use crate::pass::Session;
use crate::usage::cost;
use acc_abi::ENTRY_PREFIX;
use acc_abi::fusion::{self as abi, MOST_MEMBERS};
use acc_ir::*;
use std::collections::BTreeSet;
use std::mem::{self, offset_of};

/// Of all the bodies in a fused kernel.
const MOST_COST: i64 = 400;
/// In a file. Each takes as long to compile as its members do.
const MOST_RUNS: usize = 12;

pub fn fuse_repeated_nests(program: &mut Program, session: &mut Session, passes: &[KernelPass]) {
    let nests = mem::take(&mut session.nests);
    let mut runs = Vec::new();
    for sequence in nests.sequences() {
        for members in find_runs(&nests.all, &sequence) {
            runs.extend((runs.len() < MOST_RUNS && !runs.contains(&members)).then_some(members));
        }
    }
    // The runtime takes the first seat that serves, and a shorter run needs fewer registers.
    runs.sort_by_key(Vec::len);
    let run = |(number, members): (usize, &Vec<usize>)| Run {
        symbol: format!("accc.fused.{number}"),
        members: members.iter().map(|member| &nests.all[*member]).collect(),
    };
    let runs: Vec<_> = runs.iter().enumerate().map(run).collect();
    for entry in program.entries.iter_mut().filter(|_| !nests.all.is_empty()) {
        let mut body = mem::take(&mut entry.body);
        fill_placeholders(entry, &mut body, &nests.all, &runs);
        entry.body = body;
    }
    mem::swap(program, &mut session.program);
    let launchers: Vec<_> = runs.iter().map(|run| launcher(run, session, passes)).collect();
    mem::swap(program, &mut session.program);
    program.entries.splice(0..0, launchers);
    nests.all.iter().for_each(|nest| report(nest, &runs, session));
}

/// A run has nests of one rank, and a reduction ends it. A lone nest may also join a reduction over one loop.
fn find_runs(all: &[Candidate], sequence: &[Option<usize>]) -> Vec<Vec<usize>> {
    let (mut runs, mut open) = (Vec::new(), Vec::<usize>::new());
    for &next in sequence.iter().chain([&None]) {
        let joins = |next: &usize| {
            let (next, total) = (&all[*next], open.iter().map(|member| cost(&all[*member].nest.body)).sum::<i64>());
            let is_flat = open.len() == 1 && next.rank() == 1 && next.reduces();
            let is_alike =
                |member: &Candidate| (member.rank() == next.rank() || is_flat) && member.host.rules == next.host.rules;
            open.len() < MOST_MEMBERS
                && total + cost(&next.nest.body) <= MOST_COST
                && open.iter().all(|member| is_alike(&all[*member]))
        };
        let joining = next.filter(joins);
        if let Some(reducer) = next.filter(|next| all[*next].reduces()) {
            runs.extend(joining.map(|_| [&open[..], &[reducer]].concat()));
            runs.push(mem::take(&mut open));
            continue;
        }
        runs.extend(joining.is_none().then(|| mem::take(&mut open)));
        open.extend(next);
    }
    // Two sweeps mostly take turns on the same arrays.
    runs.retain(|run| run.len() > 2 || run.len() == 2 && !run.iter().all(|member| all[*member].is_sweep));
    runs
}

fn report(nest: &Candidate, runs: &[Run], session: &mut Session) {
    let others = runs.iter().filter(|run| run.positions(nest).next().is_some()).flat_map(|run| &run.members);
    let lines: BTreeSet<_> = others.filter(|other| !std::ptr::eq(**other, nest)).map(|other| other.span.line).collect();
    let list = Vec::from_iter(lines.iter().map(u32::to_string)).join(", ");
    let partners = match lines.len() {
        0 if runs.iter().all(|run| run.positions(nest).next().is_none()) => return,
        0 => "its next run".to_owned(),
        1 => format!("the loop at line {list}"),
        _ => format!("the loops at lines {list}"),
    };
    session.report.fill(nest.remark, format!("Loop shares a kernel with {partners}, where their data allow"));
}

fn fill_placeholders(entry: &mut Function, block: &mut Block, all: &[Candidate], runs: &[Run]) {
    for mut statement in mem::take(block) {
        statement.blocks_mut().into_iter().for_each(|inner| fill_placeholders(entry, inner, all, runs));
        match statement.kind {
            StatementKind::Call { symbol, arguments, result: Some(result) } if symbol == PLACEHOLDER => {
                let nest = &all[arguments[0].as_integer().expect("it is the nest's number") as usize];
                block.extend(Code::emit(entry, &statement.span, |code| {
                    let is_fused = announce(code, nest, runs);
                    code.assign(result, is_fused);
                }));
            }
            _ => block.push(statement),
        }
    }
}

/// Returns whether the runtime has fused the nest.
fn announce(code: &mut Code, candidate: &Candidate, runs: &[Run]) -> Expr {
    let seats = runs.iter().flat_map(|run| run.positions(candidate).map(move |position| seat(run, position)));
    let seats: Vec<_> = seats.collect();
    if seats.is_empty() {
        return Expr::index(0);
    }
    let start = |access: &Access| {
        let holder = candidate.values.iter().find(|(variable, _)| Some(*variable) == access.place.holder());
        holder.map_or(Expr::index(0), |(_, value)| value.clone())
    };
    let accesses = candidate.nest.accesses.iter().zip(&candidate.biases);
    let walks: Vec<_> =
        accesses.map(|(access, bias)| walk(access, &candidate.addresses, start(access), bias.clone())).collect();
    let mut fields = vec![
        (offset_of!(abi::Nest, reduces), Expr::index(candidate.reduces().into())),
        (offset_of!(abi::Nest, walk_count), Expr::index(walks.len() as i64)),
        (offset_of!(abi::Nest, walks), records::<abi::Walk>(code, walks)),
        (offset_of!(abi::Nest, seat_count), Expr::index(seats.len() as i64)),
        (offset_of!(abi::Nest, seats), records::<abi::Seat>(code, seats)),
    ];
    fields.extend(cells(offset_of!(abi::Nest, operands.cells), &candidate.nest));
    fields
        .extend(words(offset_of!(abi::Nest, operands.values), candidate.values.iter().map(|(_, value)| value.clone())));
    let nest = records::<abi::Nest>(code, vec![fields]);
    code.call(&format!("{ENTRY_PREFIX}fuse"), vec![nest], Type::I64)
}

fn seat(run: &Run, position: usize) -> Fields {
    vec![
        (offset_of!(abi::Seat, launcher), Expr::new(Type::Pointer, ExprKind::Symbol(run.symbol.clone()))),
        (offset_of!(abi::Seat, position), Expr::index(position as i64)),
        (offset_of!(abi::Seat, reduces), Expr::index(run.reducer().is_some().into())),
        (offset_of!(abi::Seat, is_flat), Expr::index(run.is_flat().into())),
    ]
}
