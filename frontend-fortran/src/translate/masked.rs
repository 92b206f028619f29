//! `where` and `forall`. A construct is one nest where that is safe, and otherwise one for each of its statements.

use super::builder::{Builder, Counted};
use super::linear::simplified;
use super::object::{Object, Selector};
use super::value::Value;
use crate::semantics::{Result, Ty, fail};
use crate::tree::{self, Arm, Concurrent, DoControl, StatementKind};
use acc_ir::{Block, Expr};

/// The iterations of the `forall`s and `where`s around an assignment.
#[derive(Clone, Default)]
struct Space<'t> {
    /// The indices of `forall`s, outermost first.
    loops: Vec<Counted>,
    /// Their masks.
    conditions: Vec<Condition<'t>>,
    /// The masks of `where`s, each for the current iteration of the `forall`s, and the value that lets an element by.
    masks: Vec<(Value, bool)>,
}

#[derive(Clone)]
enum Condition<'t> {
    Written(&'t tree::Expr),
    Kept(Expr),
}

/// Gives an assignment's two sides, for the current iteration of the `forall`s.
type Sides<'s> = &'s dyn Fn(&mut Builder) -> Result<(Value, Value)>;

impl Builder<'_> {
    pub fn where_construct(&mut self, arms: &[Arm]) -> Result<()> {
        let careful = |builder: &mut Self| builder.where_by_statements(&Space::default(), arms);
        match self.where_in_one_nest(arms)? {
            Some((loops, body)) => self.emit_if_independent(&loops, body, careful),
            None => careful(self),
        }
    }

    /// The whole construct as an `if` inside one nest, unless something in it has to be computed ahead.
    fn where_in_one_nest(&mut self, arms: &[Arm]) -> Result<Option<(Vec<Counted>, Block)>> {
        let Some(first) = arms.first().and_then(|arm| arm.condition.as_ref()) else { return Ok(None) };
        let (_, mask) = self.capture(|builder| builder.evaluate(first))?;
        let (loops, at) = self.loops_over(&self.extents(&mask)?);
        let stores = arms.iter().map(|arm| self.assigned_places(&arm.body)).collect::<Result<Vec<_>>>()?.concat();
        let mut fusible = true;
        let body = self.inside(&loops, |builder| builder.where_element(arms, &at, &stores, &mut fusible))?;
        Ok(fusible.then_some((loops, body)))
    }

    /// A target whose subscripts read one of the construct's `stores` may be another element than it seems.
    fn where_element(&mut self, arms: &[Arm], at: &[Expr], stores: &[acc_ir::Place], fusible: &mut bool) -> Result<()> {
        let Some((arm, later)) = arms.split_first() else { return Ok(()) };
        let mask = match &arm.condition {
            Some(mask) => self.fused_operand(mask, fusible)?,
            None => self.logical_value(Expr::bool(true)),
        };
        let mask = self.element(&mask, at)?;
        let then = self.nested(|builder| {
            arm.body.iter().try_for_each(|statement| match &statement.kind {
                StatementKind::Assign { target, value } => {
                    let sides = (builder.fused_operand(target, fusible)?, builder.fused_operand(value, fusible)?);
                    builder.check_masked(target, &sides)?;
                    *fusible &= builder
                        .fixed_against(target, stores, &|builder, _| Ok(builder.logical_value(Expr::bool(true))))?
                        .1
                        .is_empty();
                    builder.assign_element(&sides.0, &sides.1, at)
                }
                StatementKind::Where(inner) => builder.where_element(inner, at, stores, fusible),
                _ => builder.not_an_assignment(statement),
            })
        })?;
        let otherwise = self.nested(|builder| builder.where_element(later, at, stores, fusible))?;
        self.branch(self.load_condition(&mask)?, then, otherwise);
        Ok(())
    }

    fn fused_operand(&mut self, expr: &tree::Expr, fusible: &mut bool) -> Result<Value> {
        let (ahead, value) = self.capture(|builder| builder.evaluate(expr))?;
        *fusible &= ahead.is_empty();
        Ok(value)
    }

    fn check_masked(&mut self, written: &tree::Expr, (target, value): &(Value, Value)) -> Result<()> {
        if self.capture(|builder| builder.defined_assignment(target, value))?.1 {
            return self
                .refuse("a defined assignment cannot stand in 'where' or 'forall' in device code", "use a 'do' loop");
        }
        self.check_assignable(written, target)
    }

    fn not_an_assignment(&self, statement: &tree::Statement) -> Result<()> {
        match &statement.kind {
            StatementKind::Unparsed(why) => Err((**why).clone()),
            StatementKind::Continue => Ok(()),
            _ => fail(&statement.span, "this statement cannot stand in 'where' or 'forall' in device code"),
        }
    }

    /// Evaluates each mask into storage, and then runs each statement over all its elements in turn.
    fn where_by_statements<'t>(&mut self, space: &Space<'t>, arms: &'t [Arm]) -> Result<()> {
        let mut rest = space.clone();
        for arm in arms {
            let mut chosen = rest.clone();
            if let Some(mask) = &arm.condition {
                let mask = self.keep(&rest, &|builder| builder.evaluate(mask).map(|mask| (mask.clone(), mask)))?;
                chosen.masks.push((mask.clone(), true));
                rest.masks.push((mask, false));
            }
            self.masked_block(&chosen, &arm.body)?;
        }
        Ok(())
    }

    fn masked_block<'t>(&mut self, space: &Space<'t>, body: &'t [tree::Statement]) -> Result<()> {
        body.iter().try_for_each(|statement| {
            self.span = statement.span.clone();
            match &statement.kind {
                StatementKind::Assign { target, value } => {
                    let (target, names) = self.fixed_target(target, &|builder, at| builder.keep_operand(space, at))?;
                    self.with_names(names, |builder| builder.masked_assignment(space, &target, value))
                }
                StatementKind::Where(arms) => self.where_by_statements(space, arms),
                StatementKind::Forall { header, body } => self.forall_within(space, header, body),
                _ => self.not_an_assignment(statement),
            }
        })
    }

    pub fn forall(&mut self, header: &Concurrent, body: &[tree::Statement]) -> Result<()> {
        self.forall_within(&Space::default(), header, body)
    }

    fn forall_within<'t>(
        &mut self,
        outer: &Space<'t>,
        header: &'t Concurrent,
        body: &'t [tree::Statement],
    ) -> Result<()> {
        let (stores, mut fixed, mut bounds) = (self.assigned_by_forall(header, body)?, header.clone(), Vec::new());
        for DoControl { first, last, step, .. } in &mut fixed.controls {
            for bound in [first, last].into_iter().chain(step) {
                // Between the loops of one nest there is no room for statements.
                let takes_statements = !outer.loops.is_empty() && !self.capture(|b| b.index(bound))?.0.is_empty();
                if takes_statements || self.may_read_any(bound, &stores)? {
                    self.name_operand(bound, &|builder, bound| builder.keep_bound(outer, bound), &mut bounds)?;
                }
            }
        }
        let (loops, names) = self.with_names(bounds, |builder| builder.concurrent_indices(&fixed, body))?;
        let mut space = outer.clone();
        space.loops.extend(loops);
        self.with_names(names, |builder| {
            if let Some(mask) = &header.mask {
                let condition = builder.forall_condition(&space, mask, body)?;
                space.conditions.push(condition);
            }
            builder.masked_block(&space, body)
        })
    }

    /// The mask is evaluated beforehand if the body changes what it reads, other than each iteration's own element.
    fn forall_condition<'t>(
        &mut self,
        space: &Space<'t>,
        mask: &'t tree::Expr,
        body: &[tree::Statement],
    ) -> Result<Condition<'t>> {
        let stores = self.assigned_places(body)?;
        let mut changes = self.may_read_any(mask, &stores)?;
        if let (true, [tree::Statement { kind: StatementKind::Assign { target, value }, .. }]) = (changes, body) {
            let mut masked = space.clone();
            masked.conditions.push(Condition::Written(mask));
            let direct = self.assignment_in(&masked, target, value)?;
            changes = self.independence(&masked.loops, &direct).as_integer() != Some(1);
        }
        if !changes {
            return Ok(Condition::Written(mask));
        }
        let kept = self.keep(space, &|builder| builder.evaluate(mask).map(|mask| (mask.clone(), mask)))?;
        self.load_condition(&kept).map(Condition::Kept)
    }

    /// An inner loop's bound for every iteration of the `forall`s. That loop runs even where their masks are false,
    /// so there the bound is 1.
    fn keep_bound(&mut self, space: &Space, bound: &tree::Expr) -> Result<Value> {
        let loops = Space { loops: space.loops.clone(), ..Space::default() };
        let conditions = Space { conditions: space.conditions.clone(), ..Space::default() };
        self.keep(&loops, &|builder| {
            let own = builder.initialised(".bound", Expr::index(1));
            let evaluation = builder.iteration(&conditions, &|builder| {
                let value = builder.index(bound)?;
                builder.store(own.clone(), value);
                Ok(())
            })?;
            builder.block.extend(evaluation);
            let value = Value::scalar(Ty::Integer(8), own.load());
            Ok((value.clone(), value))
        })
    }

    /// A subscript for every iteration of the `forall`s, which no `where` masks.
    fn keep_operand(&mut self, space: &Space, operand: &tree::Expr) -> Result<Value> {
        let space = Space { masks: Vec::new(), ..space.clone() };
        self.keep(&space, &|builder| builder.evaluate(operand).map(|value| (value.clone(), value)))
    }

    /// One iteration of an assignment, with no regard for the others.
    fn assignment_in(&mut self, space: &Space, target: &tree::Expr, value: &tree::Expr) -> Result<Block> {
        self.iteration(space, &|builder| {
            let sides = (builder.evaluate(target)?, builder.evaluate(value)?);
            builder.check_masked(target, &sides)?;
            builder.assign_array(&sides.0, &sides.1, &space.masks)
        })
    }

    /// The statements of `work`, under the masks of the `forall`s.
    fn iteration(&mut self, space: &Space, work: &dyn Fn(&mut Builder) -> Result<()>) -> Result<Block> {
        fn under(
            builder: &mut Builder,
            conditions: &[Condition],
            work: &dyn Fn(&mut Builder) -> Result<()>,
        ) -> Result<()> {
            let holds = match conditions.first() {
                None => return work(builder),
                Some(Condition::Written(mask)) => builder.condition(mask)?,
                Some(Condition::Kept(holds)) => holds.clone(),
            };
            builder.when(holds, |builder| under(builder, &conditions[1..], work))
        }
        self.inside(&space.loops, |builder| under(builder, &space.conditions, work))
    }

    /// Emits one more nest over the space. Each has its own variables, so that no two nests seem to share one.
    fn emit_space(&mut self, space: &Space, body: Block) {
        let mut nest = std::mem::take(&mut self.block);
        self.emit_nest(&space.loops, body);
        std::mem::swap(&mut nest, &mut self.block);
        self.emit_renamed(space, nest);
    }

    fn emit_renamed(&mut self, space: &Space, mut nest: Block) {
        let fresh = |counted: &Counted| {
            let twin = self.function.variables[counted.variable].clone();
            (counted.variable, self.function.add_variable(twin))
        };
        acc_ir::rename_variables(&mut nest, &space.loops.iter().map(fresh).collect());
        self.block.extend(nest);
    }

    fn masked_assignment(&mut self, space: &Space, target: &tree::Expr, value: &tree::Expr) -> Result<()> {
        let sides = |builder: &mut Builder| Ok((builder.evaluate(target)?, builder.evaluate(value)?));
        let direct = self.assignment_in(space, target, value)?;
        let nest = self.nested(|builder| {
            builder.emit_if_independent(&space.loops, direct, |builder| {
                let kept = builder.keep(space, &sides)?;
                let body = builder.iteration(space, &|builder| {
                    let target = builder.evaluate(target)?;
                    builder.assign_array(&target, &kept, &space.masks)
                })?;
                builder.emit_space(space, body);
                Ok(())
            })
        })?;
        self.emit_renamed(space, nest);
        Ok(())
    }

    /// Stores the right side for every iteration of the space, in the left side's type and shape. Returns the part
    /// of that storage which belongs to the current iteration.
    fn keep(&mut self, space: &Space, sides: Sides) -> Result<Value> {
        let (ahead, (model, _)) = self.capture(|builder| sides(builder))?;
        let (own, length) = (self.extents(&model)?, self.length(&model)?);
        let (inner, indices) =
            (acc_ir::declared_variables(&ahead), space.loops.iter().map(|counted| counted.variable).collect());
        let moves = |extent: &Expr| !extent.variables().is_disjoint(&indices);
        if own.iter().chain(&length).any(|extent| !extent.variables().is_disjoint(&inner)) || length.iter().any(moves) {
            return self
                .refuse("this assignment needs a temporary whose shape changes as it goes", "write it as 'do' loops");
        }
        let extents = own.iter().cloned().chain(space.loops.iter().rev().map(Counted::trips));
        let extents = extents.map(|extent| if moves(&extent) { self.largest(space, extent) } else { Ok(extent) });
        let extents = extents.collect::<Result<Vec<_>>>()?;
        let storage = self.scratch(model.ty, &extents, length)?;
        let kept: Value = self.slice_for_iteration(&storage, &own, &space.loops).into();
        let body = self.iteration(space, &|builder| {
            let (_, value) = sides(builder)?;
            builder.each(&own, |b, at| b.masked(&space.masks, at, |b| b.assign_element(&kept, &value, at)))
        })?;
        self.emit_space(space, body);
        Ok(kept)
    }

    /// The largest value of an extent that differs between the iterations, as in a triangle.
    fn largest(&mut self, space: &Space, extent: Expr) -> Result<Expr> {
        let most = self.initialised(".most", Expr::index(0));
        let body = self.iteration(space, &|builder| {
            builder.store(most.clone(), most.clone().load().with(acc_ir::BinaryOp::Max, extent.clone()));
            Ok(())
        })?;
        self.emit_space(space, body);
        Ok(most.load())
    }

    fn slice_for_iteration(&self, storage: &Object, own: &[Expr], loops: &[Counted]) -> Object {
        let own = own.iter().map(|extent| Selector::Range { first: None, last: Some(extent.clone()), step: None });
        let current = loops.iter().rev().map(|counted| {
            let index = self.function.load(counted.variable).convert(acc_ir::Type::I64);
            Selector::Element(simplified((index - counted.first.clone()) / counted.step.clone() + 1))
        });
        storage.select(own.chain(current).collect())
    }
}
