//! Finds room for the variables that cannot live on a thread's stack: those that a group shares, large ones, and those
//! whose size is known only at run time. Each goes to shared memory if it is shared and fits, and otherwise to scratch.
//!
//! Every block, row or thread that owns such a variable has a part of its own, so each still has the copy that the
//! declaration gave it. A size that the launch could only guess is tested, and the array goes to the heap if the guess was
//! too small.
//!
//! ```text
//! declare w[64]  (a row's)          w is at &shared_w[row * 64]
//! declare v[n]   (a thread's)       v is at scratch + (block * threads + rank) * stride
//!                                   if n * 8 > stride: v is at allocate(n * 8)
//! ```

use super::draft::Position;
use super::{Argument, Draft, find_shared_variables};
use crate::builder::{Arithmetic, Builder};
use crate::schedule::{GroupKind, Schedule};
use crate::usage::{DEVICE_STACK_BYTES, SHARED_BYTES, addressed_variables, home_at, local_copy};
use acc_abi::gpu::{MAX_BLOCK_THREADS, MAX_SHARED_BYTES, WARP};
use acc_ir::*;
use std::collections::{BTreeSet, HashMap};
use std::mem;

const HOST_STACK_BYTES: i64 = 256 * 1024;
const DEFAULT_MAX_ROWS: i64 = 8;
/// For the gaps that align the arrays in shared memory.
const SHARED_PADDING_BYTES: i64 = 1024;

struct Placement {
    addressed: BTreeSet<VarId>,
    shared_bytes_left: i64,
    /// For each variable that has moved, the statements that replace its `Declare`.
    moved: HashMap<VarId, Block>,
    /// Those whose copies for a warp lie element by element side by side, so that their accesses coalesce as those to
    /// stacks do. Each has the factor of its strides, which is 1 on the heap.
    interleaved: HashMap<VarId, Expr>,
    /// The pointers to what the thread has on the heap.
    on_heap: Vec<VarId>,
}

pub fn place_variables(draft: &mut Draft) {
    let mut body = mem::take(&mut draft.body);
    let mut placement = Placement {
        addressed: addressed_variables(&body),
        shared_bytes_left: room_in_shared_memory(&draft.code.function, &body),
        moved: HashMap::new(),
        interleaved: HashMap::new(),
        on_heap: Vec::new(),
    };
    placement.visit(draft, &mut body);
    walk_places_mut(&mut body, &mut |place| {
        let Some(factor) = place.root_variable().and_then(|variable| placement.interleaved.get(&variable)) else {
            return;
        };
        for step in &mut place.steps {
            let subscript = match step.clone() {
                Step::Index(subscript) => subscript,
                Step::Member { offset, .. } => {
                    Subscript { index: Expr::index(offset as i64), lower: Expr::index(0), stride: Expr::index(1) }
                }
            };
            *step = Step::Index(Subscript { stride: subscript.stride.clone() * factor.clone(), ..subscript });
        }
    });
    for &pointer in &placement.on_heap {
        let (span, place) = (&draft.code.span, draft.code.function.place(pointer));
        body.splice(
            ..0,
            [
                Statement::new(span, StatementKind::Declare(pointer)),
                Statement::assign(span, place.clone(), Expr::null()),
            ],
        );
        body.push(free_if_set(span, place.load()));
    }
    draft.body = body;
    draft.shared.clear();
}

/// Places the shared arrays whose sizes are guesses. This comes before `partition_loops`, which then leaves the heap's calls
/// to the leader, and puts barriers around them.
pub fn spill_shared_arrays(draft: &mut Draft) {
    let (mut body, mut reduced) = (mem::take(&mut draft.body), used_variables(&draft.epilogue));
    walk_block(&body, &mut |statement| {
        let reductions = statement.as_loop().into_iter().flat_map(|counted| &counted.facts.reductions);
        reduced.extend(reductions.map(|reduction| reduction.item.variable));
    });
    let is_guess = |array: &VarId| !draft.around.estimator.is_exact(&bytes_of(&draft.code.function.variables[*array]));
    let arrays: BTreeSet<_> =
        draft.shared.keys().copied().filter(|array| is_guess(array) && !reduced.contains(array)).collect();
    let has_any = has_heap(draft) && !arrays.is_empty();
    if has_any {
        spill_in_block(draft, &mut body, &arrays);
    }
    draft.body = body;
    if has_any {
        draft.shared.retain(|variable, _| !arrays.contains(variable));
        find_shared_variables(draft);
    }
}

fn spill_in_block(draft: &mut Draft, block: &mut Block, arrays: &BTreeSet<VarId>) {
    let is_spilled =
        |statement: &Statement| matches!(statement.kind, StatementKind::Declare(array) if arrays.contains(&array));
    *block = draft.nested(|draft| {
        let pointers: Vec<_> = block
            .iter()
            .filter(|statement| is_spilled(statement))
            .map(|_| draft.variable(".on_heap", Expr::null()))
            .collect();
        let mut unused = pointers.iter();
        for mut statement in mem::take(block) {
            statement.blocks_mut().into_iter().for_each(|inner| spill_in_block(draft, inner, arrays));
            draft.code.span = statement.span.clone();
            match statement.kind {
                StatementKind::Declare(array) if is_spilled(&statement) => {
                    spill_array(draft, array, *unused.next().expect("each has a pointer"))
                }
                _ => draft.append([statement]),
            }
        }
        for &pointer in &pointers {
            draft.append([free_if_set(&draft.code.span, draft.code.function.load(pointer))]);
        }
    });
}

fn spill_array(draft: &mut Draft, array: VarId, pointer: VarId) {
    let (declared, owner) = (draft.code.function.variables[array].clone(), draft.shared[&array]);
    let slab = draft.add_slab(bytes_of(&declared), owner);
    draft.interface.needs.has_private_scratch = true;
    allocate_if_too_large(draft, &declared.name, &bytes_of(&declared), slab, pointer);
    let (on_heap, part) = (draft.get(pointer), draft.slab_part(slab, part_number(&draft.position, owner)));
    let address = draft.value(&declared.name, Expr::select(on_heap.clone().differs(0), on_heap, part));
    draft.code.function.variables[array].home = home_at(address, Aliasing::Any);
}

fn bytes_of(variable: &Variable) -> Expr {
    variable.elements().unwrap_or(Expr::index(1)) * variable.ty.size() as i64
}

/// Bins, tiles, scans and reductions have taken theirs already.
fn room_in_shared_memory(function: &Function, body: &[Statement]) -> i64 {
    let used = used_variables(body).into_iter().map(|variable| &function.variables[variable]);
    let shared = used.filter(|variable| matches!(variable.home, Home::Shared));
    let taken: i64 = shared.filter_map(|array| bytes_of(array).as_integer()).sum();
    SHARED_BYTES.min(MAX_SHARED_BYTES - SHARED_PADDING_BYTES - taken)
}

fn has_heap(draft: &Draft) -> bool {
    draft.around.processor == Processor::Cores || !draft.around.is_portable
}

/// Which part of a slab the thread, its row or its block has.
fn part_number(position: &Position, owner: GroupKind) -> Expr {
    let (own, in_block) = match owner {
        GroupKind::Block => (Expr::index(0), Expr::index(1)),
        GroupKind::Row => (position.row.clone(), position.rows.clone()),
        GroupKind::Single => (position.rank.clone(), position.threads.clone()),
    };
    position.block.clone() * in_block.convert(Type::I64) + own.convert(Type::I64)
}

fn allocate_if_too_large(draft: &mut Draft, name: &str, bytes: &Expr, slab: usize, pointer: VarId) {
    let (place, span) = (draft.code.function.place(pointer), draft.code.span.clone());
    let (room, name) = (draft.parameter(Argument::SlabStride(slab), Type::I64), name.trim_start_matches('.'));
    let allocation = [heap::allocate(&span, bytes.clone(), &place), heap::require(&span, &place, &format!("'{name}'"))];
    draft.when(bytes.clone().above(room), |draft| draft.append(allocation));
}

impl Placement {
    fn visit(&mut self, draft: &mut Draft, block: &mut Block) {
        *block = draft.nested(|draft| {
            for mut statement in mem::take(block) {
                draft.code.span = statement.span.clone();
                statement.blocks_mut().into_iter().for_each(|inner| self.visit(draft, inner));
                match &mut statement.kind {
                    StatementKind::Declare(variable) => self.declare(draft, *variable),
                    StatementKind::Atomic { old, update, .. } if draft.shared.contains_key(old) => {
                        let (shared, own) = (*old, local_copy(draft.function(), *old));
                        let value = draft.get(own);
                        update.iter_mut().for_each(|update| update.substitute(shared, &value));
                        *old = own;
                        draft.append([statement]);
                        draft.set(shared, value);
                    }
                    _ => draft.append([statement]),
                }
            }
        });
    }

    fn declare(&mut self, draft: &mut Draft, variable: VarId) {
        if let Some(statements) = self.moved.get(&variable) {
            return draft.append(statements.clone());
        }
        let declared = &draft.code.function.variables[variable];
        let (name, bytes) = (declared.name.clone(), bytes_of(declared));
        let owner = draft.shared.get(&variable).copied().unwrap_or(GroupKind::Single);
        let stack = if draft.around.processor == Processor::Device { DEVICE_STACK_BYTES } else { HOST_STACK_BYTES };
        if owner == GroupKind::Single && bytes.as_integer().is_some_and(|bytes| bytes <= stack) {
            return draft.push(StatementKind::Declare(variable));
        }
        let statements = draft.nested(|draft| {
            let in_shared = self.in_shared_memory(draft, variable, &bytes, owner);
            let address = in_shared.unwrap_or_else(|| self.in_scratch(draft, variable, bytes, owner));
            let address = draft.value(&name, address);
            draft.code.function.variables[variable].home = home_at(address, Aliasing::Any);
        });
        draft.append(statements.clone());
        self.moved.insert(variable, statements);
    }

    fn in_shared_memory(&mut self, draft: &mut Draft, variable: VarId, bytes: &Expr, owner: GroupKind) -> Option<Expr> {
        let (copies, own) = match owner {
            GroupKind::Single => return None,
            GroupKind::Block => (1, Expr::index(0)),
            GroupKind::Row => (most_warps(draft.schedule), draft.position.row.clone()),
        };
        let bytes = bytes.as_integer().filter(|bytes| bytes * copies <= self.shared_bytes_left)?;
        self.shared_bytes_left -= bytes * copies;
        draft.interface.needs.rows_share |= owner == GroupKind::Row;
        let Variable { name, ty, .. } = draft.code.function.variables[variable].clone();
        let elements = bytes / ty.size().max(1) as i64;
        let array = draft.array(&name, ty, Expr::index((elements * copies).max(1)), Home::Shared);
        Some(draft.code.function.place(array).element(own * elements).address())
    }

    fn in_scratch(&mut self, draft: &mut Draft, variable: VarId, bytes: Expr, owner: GroupKind) -> Expr {
        let Variable { name, ty, .. } = draft.code.function.variables[variable].clone();
        let slab = draft.add_slab(bytes.clone(), owner);
        draft.interface.needs.has_private_scratch = true;
        let name = name.trim_start_matches('.');
        let may_spill = owner == GroupKind::Single && has_heap(draft) && !draft.around.estimator.is_exact(&bytes);
        let spilled = may_spill.then(|| self.spill_if_too_large(draft, name, &bytes, slab));
        if bytes.as_integer().is_none() && !may_spill {
            stop_if_too_large(draft, name, bytes, slab);
        }
        let unless_spilled = |usual: Expr, on_heap: Option<Expr>| match &spilled {
            Some(pointer) => Expr::select(pointer.clone().differs(0), on_heap.unwrap_or(pointer.clone()), usual),
            None => usual,
        };
        let part = part_number(&draft.position, owner);
        let is_one_of_warp = owner == GroupKind::Single && draft.schedule.gang_kind() != GroupKind::Single;
        if !is_one_of_warp || self.addressed.contains(&variable) || !(ty.is_integer() || ty.is_float()) {
            return unless_spilled(draft.slab_part(slab, part), None);
        }
        self.interleaved
            .insert(variable, draft.value(".spacing", unless_spilled(Expr::index(WARP), Some(Expr::index(1)))));
        draft.interface.needs.whole_warps = true;
        let lane = part.clone().apply(BinaryOp::BitAnd, WARP - 1);
        unless_spilled(draft.slab_part(slab, part - lane.clone()).offset(lane * ty.size() as i64), None)
    }

    /// Gives the array's address on the heap, which is null if it fits in its part. That memory stays until the array is
    /// declared again or the kernel ends, since a jump may end its life anywhere.
    fn spill_if_too_large(&mut self, draft: &mut Draft, name: &str, bytes: &Expr, slab: usize) -> Expr {
        let pointer = draft.function().add_local(".on_heap", Type::Pointer);
        let (place, span) = (draft.code.function.place(pointer), draft.code.span.clone());
        self.on_heap.push(pointer);
        draft.append([free_if_set(&span, place.clone().load())]);
        draft.set(pointer, Expr::null());
        allocate_if_too_large(draft, name, bytes, slab, pointer);
        place.load()
    }
}

fn free_if_set(span: &Span, pointer: Expr) -> Statement {
    Statement::when(span, pointer.clone().differs(0), vec![heap::free(span, pointer)])
}

fn stop_if_too_large(draft: &mut Draft, name: &str, bytes: Expr, slab: usize) {
    let message = format!(
        "the private array '{name}' is larger than the room made for it, since its size was not known before the \
         launch: give it a size that does not depend on values computed in the region"
    );
    let room = draft.parameter(Argument::SlabStride(slab), Type::I64);
    draft.when(bytes.above(room), |draft| draft.push(StatementKind::Stop { message, status: 1 }));
}

/// How many warps a block of rows can have.
fn most_warps(schedule: &Schedule) -> i64 {
    let [lanes, rows, _] = schedule.block.each_ref().map(|asked| asked.as_ref().map(Expr::as_integer));
    let warps = match (lanes.unwrap_or(Some(WARP)), rows.unwrap_or(Some(DEFAULT_MAX_ROWS))) {
        (Some(lanes), Some(rows)) => ((lanes.clamp(1, MAX_BLOCK_THREADS) + WARP - 1) / WARP).saturating_mul(rows),
        _ => i64::MAX,
    };
    warps.clamp(1, MAX_BLOCK_THREADS / WARP)
}
