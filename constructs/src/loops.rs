//! The `loop` and `cache` directives.

use crate::clauses::{Clauses, build};
use crate::nesting::jump_out;
use crate::{Evaluation, Result, Scope};
use acc_directives::{Argument, ClauseKind, Compute, Directive, DirectiveKind, Modifier, Reference};
use acc_ir::{
    Block, CoreClauses, Expr, ExprKind, Function, Loop, LoopClauses, LoopMode, Private, Reduction, RegionKind, Span,
    Statement, StatementKind, Type, VarId, Width, any_statement, assigned_variables, walk_block_mut, walk_expressions,
};
use acc_source::{Diagnostic, Diagnostics};
use std::collections::{BTreeSet, HashMap};

/// What a `loop` directive stands in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Enclosing {
    Region(RegionKind),
    Routine,
}

impl Enclosing {
    /// For the loops inside the compute construct that `directive` starts.
    pub fn of(directive: &Directive) -> Enclosing {
        match directive.kind.compute() {
            Some(Compute::Parallel) => Enclosing::Region(RegionKind::Parallel),
            Some(Compute::Kernels) => Enclosing::Region(RegionKind::Kernels),
            Some(Compute::Serial) => Enclosing::Region(RegionKind::Serial),
            None => Enclosing::Routine,
        }
    }

    /// A routine's loops follow the rules of `parallel`.
    pub(crate) fn region_kind(self) -> RegionKind {
        match self {
            Enclosing::Region(kind) => kind,
            Enclosing::Routine => RegionKind::Parallel,
        }
    }
}

/// Applies a `loop` directive to `block`, which is the IR of the one statement that follows it.
pub fn directed_loop(
    directive: &Directive,
    enclosing: Enclosing,
    block: Block,
    scope: &mut dyn Scope,
    diagnostics: &mut Diagnostics,
) -> Block {
    build(directive, scope, diagnostics, |clauses| {
        let mut private = clauses.privates(ClauseKind::Private, Evaluation::InPlace, &block)?;
        let reductions = clauses.reductions(Evaluation::InPlace, &block)?;
        clauses.drop_reduced(&mut private, &reductions)?;
        clauses.apply_to_loop(enclosing, block, private, reductions)
    })
}

/// The loop for a directive to apply to, where braces hold more than the user's. Every gang would run the rest.
pub fn crowded_loop(
    directive: &Directive,
    block: Block,
    function: &mut Function,
    diagnostics: &mut Diagnostics,
) -> Block {
    let message =
        format!("'{}' is for one loop, but these braces hold more, so they run as one iteration", directive.kind);
    diagnostics.push(Diagnostic::warning(&directive.span, message).with_help("put a directive right before each loop"));
    once(&directive.span, block, None, function)
}

pub fn cache(directive: &Directive, scope: &mut dyn Scope, diagnostics: &mut Diagnostics) -> Block {
    build(directive, scope, diagnostics, |clauses| clauses.cache())
}

impl Clauses<'_> {
    /// Lowering works out for itself which part to stage, so only the names matter.
    fn cache(&mut self) -> Result<Block> {
        let span = &self.directive.span;
        let mut variables = Vec::new();
        for reference in self.directive.references(ClauseKind::Cache) {
            let whole = self.scope.variables(&Reference::named(&reference.name), Evaluation::InPlace, span)?;
            variables.extend(whole.iter().map(|private| private.variable));
        }
        Ok(if variables.is_empty() { Vec::new() } else { vec![Statement::new(span, StatementKind::Cache(variables))] })
    }

    /// A private scalar that is never set would have no value. Programs list the indices of enclosing loops there,
    /// and PGI lets them read those, so such a scalar stays the one outside.
    fn drop_unset(&mut self, private: &mut Vec<Private>, block: &Block) {
        let mut set = assigned_variables(block);
        walk_expressions(block, &mut |expr| {
            if let ExprKind::AddressOf(place) = &expr.kind {
                set.extend(place.root_variable());
            }
        });
        let calls = any_statement(block, &mut |statement| matches!(statement.kind, StatementKind::Call { .. }));
        let variables = &self.scope.function().variables;
        private.retain(|private| {
            let variable = &variables[private.variable];
            let callee_may_set = calls && variable.host().is_some_and(|host| host.global.is_some());
            set.contains(&private.variable) || callee_may_set || !variable.is_scalar() || private.run.is_some()
        });
    }

    pub fn apply_to_loop(
        &mut self,
        enclosing: Enclosing,
        mut block: Block,
        mut private: Vec<Private>,
        reductions: Vec<Reduction>,
    ) -> Result<Block> {
        self.drop_unset(&mut private, &block);
        declare_initialized(self.scope.function(), &mut private, &mut block);
        let Some(position) = sole_loop(&block) else {
            let clauses = LoopClauses { private, reductions, ..self.loop_clauses(enclosing)? };
            return self.uncounted_loop(enclosing, block, clauses);
        };
        let StatementKind::Loop(counted) = &mut block[position].kind else { unreachable!("sole_loop finds a loop") };
        let mut clauses = LoopClauses { private, reductions, ..self.counted_loop_clauses(enclosing, counted)? };
        let mut on_cores = self.on_cores(|cores| cores.counted_loop_clauses(enclosing, counted))?;
        if let Some(second) = counted.clauses.take() {
            self.tolerate("OpenACC allows only one 'loop' directive on a loop");
            [&mut clauses].into_iter().chain(&mut on_cores).for_each(|first| obey_both(first, &second));
        }
        let [own, on_cores] =
            [Some(&clauses), on_cores.as_ref()].map(|clauses| clauses.map(|found| for_cores(found, enclosing)));
        clauses.on_cores = on_cores.filter(|_| on_cores != own);
        if self.directive.has(ClauseKind::Kernel) {
            make_sequential(&mut counted.body, clauses.inner_loops);
        }
        share_index(counted);
        counted.body.splice(..0, self.cache()?);
        if clauses.mode == LoopMode::Independent && jump_out(&counted.body).is_some() {
            counted.clauses =
                Some(LoopClauses { span: clauses.span.clone(), mode: LoopMode::Seq, ..Default::default() });
            return self.in_one_gang(block, clauses);
        }
        counted.clauses = Some(clauses);
        Ok(block)
    }

    /// Makes a loop that runs in order the one iteration of a loop that carries its clauses, so it runs once, with the
    /// private copies that it asked for.
    fn in_one_gang(&mut self, block: Block, mut clauses: LoopClauses) -> Result<Block> {
        if let Some(jump) = jump_out(&block).filter(|_| clauses.mode == LoopMode::Independent) {
            return Err(self.early_exit(jump, ""));
        }
        (clauses.tile, clauses.inner_loops) = (Vec::new(), 0);
        Ok(once(&self.directive.span, block, Some(clauses), self.scope.function()))
    }

    fn counted_loop_clauses(&mut self, enclosing: Enclosing, counted: &Loop) -> Result<LoopClauses> {
        let mut clauses = self.loop_clauses(enclosing)?;
        clauses.inner_loops = self.inner_loops(counted, &mut clauses)?;
        if let Some(jump) = jump_out(&counted.body) {
            self.allow_early_exit(jump, &mut clauses);
        }
        Ok(clauses)
    }

    fn loop_clauses(&mut self, enclosing: Enclosing) -> Result<LoopClauses> {
        let mut clauses = LoopClauses { span: self.directive.span.clone(), ..LoopClauses::default() };
        for clause in &self.directive.clauses {
            match (clause.kind, &clause.argument) {
                (_, Argument::Gang { count, dimension, chunk }) => {
                    clauses.gang = Some(self.level_width(clause.kind, count.as_deref(), enclosing)?);
                    clauses.gang_dimension = dimension.as_deref().map(|text| self.gang_dimension(text)).transpose()?;
                    clauses.gang_chunk = chunk.as_deref().map(|text| self.gang_chunk(text)).transpose()?;
                }
                (kind @ ClauseKind::Worker, _) => {
                    clauses.worker = Some(self.level_width(kind, clause.expression(), enclosing)?)
                }
                (kind @ ClauseKind::Vector, _) => {
                    clauses.vector = Some(self.level_width(kind, clause.expression(), enclosing)?)
                }
                (ClauseKind::Tile, Argument::Expressions(sizes)) => {
                    clauses.tile = sizes.iter().map(|size| self.tile_size(size)).collect::<Result<_>>()?;
                }
                _ => {}
            }
        }
        clauses.mode = self.mode(enclosing, has_level(&clauses));
        clauses.keeps_index =
            self.directive.kind == DirectiveKind::Loop && self.directive.has(ClauseKind::OpenmpTarget);
        Ok(clauses)
    }

    /// PGI's `seq(n)` and `host(n)` beside a level only cut a parallel loop into strips, which lowering does anyway.
    fn mode(&self, enclosing: Enclosing, has_level: bool) -> LoopMode {
        let directive = self.directive;
        let is_parallel_for = directive.legacy && directive.kind == DirectiveKind::Combined(Compute::Parallel);
        if directive.has(ClauseKind::HostLoop) && !has_level {
            LoopMode::Host
        } else if directive.has(ClauseKind::Seq) && !has_level {
            LoopMode::Seq
        } else if directive.has(ClauseKind::Independent) {
            LoopMode::Independent
        } else if directive.has(ClauseKind::Auto) || is_parallel_for || enclosing.region_kind() == RegionKind::Kernels {
            LoopMode::Auto
        } else {
            LoopMode::Independent
        }
    }

    fn level_width(&mut self, kind: ClauseKind, text: Option<&str>, enclosing: Enclosing) -> Result<Width> {
        if text.is_some() && enclosing.region_kind() != RegionKind::Kernels {
            self.tolerate(format!("OpenACC allows a size on '{kind}' only inside 'kernels'"));
        }
        self.width(kind, text)
    }

    fn width(&mut self, kind: ClauseKind, text: Option<&str>) -> Result<Width> {
        match text {
            None | Some("*") => Ok(Width::Any),
            Some(text) => self.size(kind, text, Evaluation::InPlace).map(Width::Exactly),
        }
    }

    fn constant(&mut self, kind: ClauseKind, text: &str) -> Result<i64> {
        let value = self.size(kind, text, Evaluation::InPlace)?.as_integer();
        value.ok_or_else(|| self.directive.error(format!("'{kind}' needs a constant, not '{text}'")))
    }

    fn tile_size(&mut self, text: &str) -> Result<Width> {
        let width = self.width(ClauseKind::Tile, Some(text))?;
        if width.size().is_some_and(|size| size.as_integer().is_none()) {
            self.tolerate(format!("OpenACC needs a constant in 'tile', not '{text}'"));
        }
        Ok(width)
    }

    /// For `*` any size will do, as long as every loop has the same.
    fn gang_chunk(&mut self, text: &str) -> Result<Expr> {
        Ok(self.width(ClauseKind::Gang, Some(text))?.size().cloned().unwrap_or(Expr::index(1)))
    }

    fn gang_dimension(&mut self, text: &str) -> Result<u8> {
        match self.constant(ClauseKind::Gang, text)? {
            dimension @ 1..=3 => Ok(dimension as u8),
            other => Err(self.directive.error(format!("a gang dimension is 1, 2 or 3, not {other}"))),
        }
    }

    /// How many loops inside `outer` the directive covers. It stops at other code between two loops: the loops
    /// below that are then left to analysis, which is what `collapse(force:)` permits.
    fn inner_loops(&mut self, outer: &Loop, clauses: &mut LoopClauses) -> Result<u32> {
        let collapse = self.expression(ClauseKind::Collapse).map(|text| self.constant(ClauseKind::Collapse, text));
        let (collapsed, tiled) = (collapse.transpose()?.unwrap_or(1), clauses.tile.len() as i64);
        let (kind, wanted) =
            if tiled > collapsed { (ClauseKind::Tile, tiled) } else { (ClauseKind::Collapse, collapsed) };
        let forced = self.directive.clauses.iter().any(|clause| clause.modifiers.contains(&Modifier::Force));
        let (mut counted, mut tight) = (outer, 0);
        for depth in 1..wanted {
            let Some(inner) = sole_loop(&counted.body).and_then(|position| counted.body[position].as_loop()) else {
                let message = format!("'{kind}' needs {wanted} nested counted loops, but there are only {depth}");
                return Err(self.directive.error(message));
            };
            if inner.clauses.is_some() {
                self.tolerate(format!("a loop that '{kind}' covers must not have a directive of its own"));
            } else if is_tight(&counted.body, self.scope.function()) {
                tight += i64::from(tight + 1 == depth);
            } else if !forced {
                self.tolerate(format!("the loops that '{kind}' covers must be tightly nested"));
            }
            counted = inner;
        }
        clauses.tile.drain(..(tiled - tight - 1).max(0) as usize);
        Ok(tight as u32)
    }

    fn early_exit(&self, jump: &Statement, consequence: &str) -> Diagnostic {
        let line = self.directive.span.line;
        Diagnostic::error(&jump.span, format!("cannot jump out of the parallel loop at line {line}{consequence}"))
            .with_help("mark the loop 'seq', or skip the work with an 'if'")
    }

    /// A loop that may end early runs in order. One that names `gang` stays independent, since only one gang may run it.
    fn allow_early_exit(&mut self, jump: &Statement, clauses: &mut LoopClauses) {
        if clauses.mode != LoopMode::Independent {
            return;
        }
        let strictness = self.directive.strictness;
        if has_level(clauses) || self.directive.has(ClauseKind::Independent) {
            self.diagnostics.push(strictness.excuse(self.early_exit(jump, ", so it runs in order")));
        } else {
            strictness.tolerate(&jump.span, self.early_exit(jump, "").message, self.diagnostics);
        }
        (clauses.worker, clauses.vector) = (None, None);
        if clauses.gang.is_none() {
            clauses.mode = LoopMode::Auto;
        }
    }

    fn uncounted_loop(&mut self, enclosing: Enclosing, block: Block, mut clauses: LoopClauses) -> Result<Block> {
        let span = &self.directive.span;
        let repeats = |statement: &Statement| {
            matches!(statement.kind, StatementKind::While { .. } | StatementKind::Loop(_) | StatementKind::Label(_))
        };
        if !acc_ir::any_statement(&block, &mut |statement| repeats(statement)) {
            return Err(self.directive.error(format!("'{}' must be followed by a loop", self.directive.kind)));
        }
        if let Some(jump) = jump_out(&block) {
            self.allow_early_exit(jump, &mut clauses);
        }
        if !matches!(clauses.mode, LoopMode::Seq | LoopMode::Host) && enclosing != Enclosing::Region(RegionKind::Serial)
        {
            let warning =
                Diagnostic::warning(span, "the loop's trips cannot be counted beforehand, so it runs in order");
            self.diagnostics.push(warning.with_help("step an integer index by a fixed amount towards a fixed bound"));
        }
        self.in_one_gang(block, clauses)
    }
}

/// Adds what a second directive on the same loop needs for a right answer. The first decides the rest.
fn obey_both(first: &mut LoopClauses, second: &LoopClauses) {
    let reduced = first.reductions.iter().map(|reduction| &reduction.item);
    let named: Vec<_> = first.private.iter().chain(reduced).map(|item| item.variable).collect();
    let is_new = |item: &Private| !named.contains(&item.variable);
    first.private.extend(second.private.iter().filter(|item| is_new(item)).cloned());
    first.reductions.extend(second.reductions.iter().filter(|reduction| is_new(&reduction.item)).cloned());
    if second.mode == LoopMode::Seq && !has_level(first) {
        first.mode = LoopMode::Seq;
    }
}

/// A loop of one iteration.
fn once(span: &Span, body: Block, clauses: Option<LoopClauses>, function: &mut Function) -> Block {
    let variable = function.add_local(".once", Type::I32);
    let counted = Loop { clauses, ..Loop::new(variable, Expr::index(0), Expr::index(0), Expr::index(1), body) };
    vec![Statement::new(span, StatementKind::Declare(variable)), Statement::counted(span, counted)]
}

/// A routine's loop gets its levels from the routine when that is inlined, so they are left alone.
fn for_cores(clauses: &LoopClauses, enclosing: Enclosing) -> CoreClauses {
    let levels = [&clauses.gang, &clauses.worker, &clauses.vector].map(Option::is_some);
    let has_own_levels = enclosing != Enclosing::Routine || clauses.mode == LoopMode::Seq;
    CoreClauses { mode: clauses.mode, levels: has_own_levels.then_some(levels), inner_loops: clauses.inner_loops }
}

fn has_level(clauses: &LoopClauses) -> bool {
    clauses.gang.is_some() || clauses.worker.is_some() || clauses.vector.is_some()
}

/// The position of the block's counted loop, if it has that one loop and no other.
fn sole_loop(block: &[Statement]) -> Option<usize> {
    let is_loop =
        |statement: &Statement| matches!(statement.kind, StatementKind::Loop(_) | StatementKind::While { .. });
    let position = block.iter().position(|statement| statement.as_loop().is_some())?;
    (block.iter().filter(|statement| is_loop(statement)).count() == 1).then_some(position)
}

/// The value that `for (h = 1, i = 0; ...)` gives would not reach a private copy, so the block gets its own `h` instead.
fn declare_initialized(function: &mut Function, private: &mut Vec<Private>, block: &mut Block) {
    let initialized = set_before_loop(block);
    private.retain(|item| {
        let variable = function.variables[item.variable].clone();
        let is_replaced = initialized.contains(&item.variable) && variable.is_scalar() && item.run.is_none();
        if is_replaced {
            let span = block[0].span.clone();
            let own = function.add_variable(acc_ir::Variable { home: acc_ir::Home::Local, ..variable });
            acc_ir::rename_variables(block, &HashMap::from([(item.variable, own)]));
            block.insert(0, Statement::new(&span, StatementKind::Declare(own)));
        }
        !is_replaced
    });
}

/// The variables, other than its index, that the initialisation of the block's counted loop sets.
pub(crate) fn set_before_loop(block: &[Statement]) -> BTreeSet<VarId> {
    let Some(position) = sole_loop(block) else { return BTreeSet::new() };
    let index = block[position].as_loop().map(|counted| counted.variable);
    assigned_variables(&block[..position]).into_iter().filter(|variable| Some(*variable) != index).collect()
}

/// Whether the body holds nothing of the user's but its inner loop.
fn is_tight(body: &[Statement], function: &Function) -> bool {
    body.iter().all(|statement| match &statement.kind {
        StatementKind::Loop(_) | StatementKind::Declare(_) | StatementKind::Label(_) | StatementKind::Cache(_) => true,
        StatementKind::Assign { place, .. } => {
            place.as_variable().is_some_and(|id| function.variables[id].is_temporary())
        }
        _ => false,
    })
}

/// PGI's `kernel`: one thread runs the body, below the first `skipped` loops.
fn make_sequential(body: &mut Block, mut skipped: u32) {
    walk_block_mut(body, &mut |statement| match &mut statement.kind {
        StatementKind::Loop(_) if skipped > 0 => skipped -= 1,
        StatementKind::Loop(counted) if counted.clauses.is_none() => {
            let span = statement.span.clone();
            counted.clauses = Some(LoopClauses { span, mode: LoopMode::Seq, ..LoopClauses::default() });
        }
        _ => {}
    });
}

/// An inner loop cannot set this loop's index, even where it passes it to a procedure, so it needs no copy of its own.
fn share_index(outer: &mut Loop) {
    let index = outer.variable;
    walk_block_mut(&mut outer.body, &mut |statement| {
        if let StatementKind::Loop(inner) = &mut statement.kind
            && let Some(clauses) = &mut inner.clauses
        {
            clauses.private.retain(|private| private.variable != index);
        }
    });
}
