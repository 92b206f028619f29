//! Checks the invariants that the IR's comments state: types, variables and labels. A failure is our own bug.

use crate::*;
use std::collections::BTreeSet;

type Result<T = ()> = std::result::Result<T, String>;

/// Says where and how `function` is malformed.
pub fn verify(function: &Function) -> Result {
    let mut verifier = Verifier { function, in_region: false, labels: BTreeSet::new(), jumps: Vec::new() };
    verifier.function().map_err(|problem| format!("invalid IR in {}: {problem}", function.symbol))
}

struct Verifier<'a> {
    function: &'a Function,
    in_region: bool,
    labels: BTreeSet<Label>,
    jumps: Vec<Label>,
}

fn require(holds: bool, problem: impl FnOnce() -> String) -> Result {
    if holds { Ok(()) } else { Err(problem()) }
}

impl<'a> Verifier<'a> {
    fn function(&mut self) -> Result {
        for variable in &self.function.variables {
            self.definition(variable).map_err(|problem| format!("variable '{}': {problem}", variable.name))?;
        }
        self.function.parameters.iter().try_for_each(|&parameter| self.local(parameter).map(drop))?;
        self.closed_block(&self.function.prologue)?;
        self.closed_block(&self.function.body)
    }

    fn definition(&self, variable: &Variable) -> Result {
        for (position, Dimension { lower, extent, stride }) in variable.dimensions.iter().enumerate() {
            self.indices([lower, stride].into_iter().chain(extent))?;
            require(extent.is_some() || (position == 0 && variable.host().is_some()), || {
                "an extent is missing".into()
            })?;
        }
        variable.host().map_or(Ok(()), |object| self.typed(&object.address, &Type::Pointer))
    }

    fn variable(&self, id: VarId) -> Result<&'a Variable> {
        self.function.variables.get(id).ok_or_else(|| format!("there is no variable {}", id.index()))
    }

    fn local(&self, id: VarId) -> Result<&'a Variable> {
        let variable = self.variable(id)?;
        require(matches!(variable.home, Home::Local), || format!("'{}' is not local", variable.name))?;
        Ok(variable)
    }

    fn result(&self, id: VarId, ty: &Type) -> Result {
        let variable = self.variable(id)?;
        require(variable.ty == *ty, || format!("'{}' is {}, not {ty}", variable.name, variable.ty))
    }

    /// A block that no jump enters or leaves.
    fn closed_block(&mut self, block: &[Statement]) -> Result {
        let outer = (std::mem::take(&mut self.labels), std::mem::take(&mut self.jumps));
        self.block(block)?;
        if let Some(label) = self.jumps.iter().find(|label| !self.labels.contains(label)) {
            return Err(format!("L{} is not defined where the jump to it is", label.index()));
        }
        (self.labels, self.jumps) = outer;
        Ok(())
    }

    fn block(&mut self, block: &[Statement]) -> Result {
        for statement in block {
            self.statement(statement).map_err(|problem| format!("{}: {problem}", statement.span))?;
            if let StatementKind::Region(region) = &statement.kind {
                self.in_region = true;
                self.closed_block(&region.body)?;
                self.in_region = false;
            } else {
                statement.blocks().into_iter().try_for_each(|inner| self.block(inner))?;
            }
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> Result {
        statement.destination().map_or(Ok(()), |place| self.place(place))?;
        match &statement.kind {
            StatementKind::Declare(variable) => self.variable(*variable).map(drop),
            StatementKind::Assign { place, value } => self.typed(value, &place.ty),
            StatementKind::If { condition, .. } | StatementKind::While { condition, .. } => {
                self.typed(condition, &Type::Bool)
            }
            StatementKind::Loop(counted) => self.counted(counted),
            StatementKind::Label(label) => self.label(*label),
            StatementKind::Goto(label) => {
                self.jumps.push(*label);
                Ok(())
            }
            StatementKind::Call { arguments, .. } | StatementKind::Print { arguments, .. } => {
                arguments.iter().try_for_each(|argument| self.expr(argument))
            }
            StatementKind::Return(value) => self.returned(value.as_ref()),
            StatementKind::Atomic { target, old, update } => {
                self.local(*old)?;
                self.result(*old, &target.ty)?;
                update.iter().try_for_each(|update| self.typed(update, &target.ty))
            }
            StatementKind::Stop { .. } => Ok(()),
            StatementKind::Cache(variables) => variables.iter().try_for_each(|&id| self.variable(id).map(drop)),
            StatementKind::Region(_) | StatementKind::Operation(_) if self.in_region => {
                Err("host code is in a region".into())
            }
            StatementKind::Region(region) => self.region(region),
            StatementKind::Operation(operation) => self.operation(operation),
            StatementKind::Collective(collective) => {
                statement.expressions().into_iter().try_for_each(|expr| self.expr(expr))?;
                self.collective(collective)
            }
        }
    }

    fn label(&mut self, label: Label) -> Result {
        require(label.raw() < self.function.labels, || format!("L{} was never handed out", label.index()))?;
        require(self.labels.insert(label), || format!("L{} is defined twice", label.index()))
    }

    fn returned(&self, value: Option<&Expr>) -> Result {
        require(!self.in_region, || "a return leaves the region".into())?;
        match (value, &self.function.result) {
            (Some(value), Some(ty)) => self.typed(value, ty),
            (Some(_), None) => Err("a function without a result returns a value".into()),
            // C allows it, as long as the caller does not use the value.
            (None, _) => Ok(()),
        }
    }

    fn counted(&self, counted: &Loop) -> Result {
        let index = self.variable(counted.variable)?;
        require(index.is_scalar() && index.ty.is_integer(), || {
            format!("the index '{}' is not an integer", index.name)
        })?;
        self.indices([&counted.first, &counted.last, &counted.step])?;
        require(counted.step.as_integer() != Some(0), || "a loop's step is zero".into())?;
        self.privates(&counted.facts.private, &counted.facts.reductions)?;
        self.privates(&[], &counted.facts.scans)?;
        let Some(clauses) = &counted.clauses else { return Ok(()) };
        let widths = clauses.gang.iter().chain(&clauses.worker).chain(&clauses.vector).chain(&clauses.tile);
        self.indices(widths.filter_map(Width::size).chain(&clauses.gang_chunk))?;
        self.privates(&clauses.private, &clauses.reductions)
    }

    fn privates(&self, privates: &[Private], reductions: &[Reduction]) -> Result {
        privates.iter().chain(reductions.iter().map(|reduction| &reduction.item)).try_for_each(|private| {
            self.variable(private.variable)?;
            self.indices(private.bounds())
        })
    }

    fn region(&self, region: &Region) -> Result {
        self.all_typed(&region.offload, &Type::Bool)?;
        self.queue(&region.queue)?;
        self.indices(region.num_gangs.iter().chain(&region.num_workers).chain(&region.vector_length))?;
        self.items(&region.data)?;
        self.privates(&region.private, &region.reductions)?;
        self.privates(&region.firstprivate, &[])
    }

    fn queue(&self, queue: &Queue) -> Result {
        let waits = if let Waits::For(queues) = &queue.waits { &queues[..] } else { &[] };
        self.indices(waits.iter().chain(&queue.asynchronous).chain(&queue.wait_device))
    }

    fn items(&self, items: &[DataItem]) -> Result {
        items.iter().try_for_each(|item| self.item(item).map_err(|problem| format!("'{}': {problem}", item.spelling)))
    }

    fn item(&self, item: &DataItem) -> Result {
        item.variable.map(|id| self.variable(id)).transpose()?;
        item.bias.map_or(Ok(()), |bias| self.result(bias, &Type::I64))?;
        self.all_typed(item.usage.may_overreach.iter().chain(&item.usage.is_optional), &Type::Bool)?;
        self.all_typed(item.record.iter().map(|record| &record.address), &Type::Pointer)?;
        self.all_typed(item.holder.iter().map(|holder| &holder.address), &Type::Pointer)?;
        match &item.extent {
            DataExtent::Section { origin, element_size, ranges } => {
                self.typed(origin, &Type::Pointer)?;
                self.indices(
                    ranges
                        .iter()
                        .flat_map(|range| [&range.first, &range.count, &range.stride, &range.lower])
                        .chain([element_size]),
                )
            }
            DataExtent::Descriptor(address) | DataExtent::Unsized(address) => self.typed(address, &Type::Pointer),
        }
    }

    fn operation(&self, operation: &Operation) -> Result {
        match operation {
            Operation::Data(data) => {
                self.all_typed(&data.condition, &Type::Bool).and(self.queue(&data.queue)).and(self.items(&data.items))
            }
            Operation::UseDevice { host, result, .. } => {
                self.typed(host, &Type::Pointer).and(self.result(*result, &Type::Pointer))
            }
            Operation::Wait(queue) => self.queue(queue),
            Operation::Init(device) | Operation::Shutdown(device) => self.indices(&device.number),
            Operation::Set { device, default_async } => self.indices(device.number.iter().chain(default_async)),
            Operation::RegionBegin { offload, queue, on_device, units, block_limits, .. } => {
                self.expr(offload).and(self.queue(queue))?;
                [on_device, units]
                    .into_iter()
                    .chain(block_limits)
                    .try_for_each(|result| self.result(*result, &Type::I64))
            }
            Operation::RegionData(items) => self.items(items),
            Operation::ReadScalar { host: address, result } | Operation::Fetch { address, result } => {
                self.typed(address, &Type::Pointer).and(self.variable(*result).map(drop))
            }
            Operation::Allocate { bytes, contents, result } => self
                .indices([bytes])
                .and(self.all_typed(contents, &Type::Pointer))
                .and(self.result(*result, &Type::Pointer)),
            Operation::Tune(tune) => self
                .indices([&tune.iterations])
                .and(tune.block.iter().try_for_each(|size| self.result(*size, &Type::I64))),
            Operation::Scratch { bytes, result } => self.indices([bytes]).and(self.result(*result, &Type::Pointer)),
            Operation::Launch(launch) => {
                self.indices(launch.grid.iter().chain(&launch.block))?;
                launch.arguments.iter().chain([&launch.keeps_scratch]).try_for_each(|argument| self.expr(argument))
            }
            Operation::Sweep(sweep) => {
                self.indices(
                    [
                        &sweep.counts[..],
                        &sweep.strides,
                        &sweep.reach,
                        sweep.others.as_flattened(),
                        sweep.unsure.as_flattened(),
                    ]
                    .into_iter()
                    .flatten(),
                )?;
                [sweep.from, sweep.to, sweep.results]
                    .into_iter()
                    .try_for_each(|set| self.result(set, &Type::Pointer))?;
                let launches = sweep.frame.iter().chain(&sweep.steps);
                launches.flat_map(|launch| &launch.arguments).try_for_each(|argument| self.expr(argument))
            }
            Operation::SweepEnd => Ok(()),
            Operation::NoteSpan { first, last, .. } => self.indices([first, last]),
            Operation::SpansAreApart(result) => self.result(*result, &Type::I64),
            Operation::DataEnd | Operation::RegionEnd | Operation::Warn(_) | Operation::Stretch(_) => Ok(()),
        }
    }

    fn collective(&self, collective: &Collective) -> Result {
        match collective {
            Collective::Barrier { team: Team::Lanes(threads), .. } => self.typed(threads, &Type::I32),
            Collective::Exchange { threads, value, from, result } => {
                self.all_typed([threads, from], &Type::I32).and(self.result(*result, &value.ty))
            }
            Collective::MultiplyAdd { left: [upper, lower], right, .. } => {
                self.all_typed([upper, lower, right], &Type::F64)
            }
            Collective::Prefetch(address) => self.typed(address, &Type::Pointer),
            Collective::Barrier { .. } | Collective::Fence => Ok(()),
        }
    }

    fn indices<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result {
        self.all_typed(exprs, &Type::I64)
    }

    fn all_typed<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>, ty: &Type) -> Result {
        exprs.into_iter().try_for_each(|expr| self.typed(expr, ty))
    }

    fn typed(&self, expr: &Expr, ty: &Type) -> Result {
        self.expr(expr)?;
        require(interchangeable(&expr.ty, ty), || format!("'{}' is {}, not {ty}", self.function.show(expr), expr.ty))
    }

    fn place(&self, place: &Place) -> Result {
        match &place.root {
            Root::Variable(variable) => self.variable(*variable).map(drop)?,
            Root::Target { pointer, .. } => self.typed(pointer, &Type::Pointer)?,
        }
        place.steps.iter().try_for_each(|step| match step {
            Step::Index(Subscript { index, lower, stride }) => self.indices([index, lower, stride]),
            Step::Member { .. } => Ok(()),
        })
    }

    fn expr(&self, expr: &Expr) -> Result {
        match expr.place() {
            Some(place) => self.place(place)?,
            None => expr.children().into_iter().try_for_each(|child| self.expr(child))?,
        }
        require(is_well_typed(expr), || {
            let operands: Vec<_> = expr.children().iter().map(|child| child.ty.to_string()).collect();
            format!("'{}' cannot be {} with operands [{}]", self.function.show(expr), expr.ty, operands.join(", "))
        })
    }
}

/// A record is only bytes, and two files may describe the same ones differently.
pub fn interchangeable(first: &Type, second: &Type) -> bool {
    first == second || (first.is_record() && second.is_record() && first.size() == second.size())
}

fn is_number(ty: &Type) -> bool {
    matches!(ty, Type::Integer { .. } | Type::Float(_) | Type::Complex(_))
}

fn is_well_typed(expr: &Expr) -> bool {
    let ty = &expr.ty;
    match &expr.kind {
        ExprKind::Integer(_) => matches!(ty, Type::Integer { .. } | Type::Bool | Type::Pointer),
        ExprKind::Float(_) | ExprKind::WideFloat(_) => ty.is_float(),
        ExprKind::HostAddress(_) => *ty == Type::U64,
        ExprKind::String(_) | ExprKind::Symbol(_) | ExprKind::ThreadLocal(_) | ExprKind::AddressOf(_) => {
            *ty == Type::Pointer
        }
        ExprKind::Load(place) => interchangeable(&place.ty, ty),
        ExprKind::Unary(op, operand) => unary_is_well_typed(*op, &operand.ty, ty),
        ExprKind::Binary(op, left, right) => binary_type(*op, &left.ty, &right.ty).as_ref() == Some(ty),
        ExprKind::Convert(operand) => match (&operand.ty, ty) {
            (Type::Record(_), _) | (_, Type::Record(_)) => false,
            (Type::Pointer, other) | (other, Type::Pointer) => other.is_integer() || *other == Type::Bool,
            _ => true,
        },
        ExprKind::Select(condition, then, otherwise) => {
            condition.ty == Type::Bool && interchangeable(&then.ty, ty) && interchangeable(&otherwise.ty, ty)
        }
        ExprKind::Math(function, operands) => math_is_well_typed(*function, operands, ty),
        ExprKind::RunsOn(_) => *ty == Type::Bool,
        ExprKind::Geometry(_) => *ty == Type::I32,
    }
}

fn unary_is_well_typed(op: UnaryOp, operand: &Type, ty: &Type) -> bool {
    use UnaryOp::*;
    match (op, operand) {
        (Abs | Real | Imaginary, Type::Complex(float)) => *ty == Type::Float(*float),
        (Bitcast, _) => operand.size() == ty.size(),
        _ if operand != ty => false,
        (Negate | Abs, _) => is_number(ty),
        (Not, _) => ty.is_integer() || *ty == Type::Bool,
        (Real | Imaginary | Conjugate, _) => op == Conjugate && matches!(ty, Type::Complex(_)),
        (CountOnes | LeadingZeros | TrailingZeros, _) => ty.is_integer(),
    }
}

fn binary_type(op: BinaryOp, left: &Type, right: &Type) -> Option<Type> {
    use BinaryOp::*;
    let is_ordered = !matches!(left, Type::Record(_) | Type::Complex(_));
    let (valid, ty) = match op {
        Offset => return (*left == Type::Pointer && *right == Type::I64).then_some(Type::Pointer),
        Complex => match left {
            Type::Float(float) => (true, Type::Complex(*float)),
            _ => return None,
        },
        Add | Subtract | Multiply | Divide => (is_number(left), left.clone()),
        Min | Max => (is_ordered, left.clone()),
        Remainder | ShiftLeft | ShiftRight => (left.is_integer(), left.clone()),
        BitAnd | BitOr | BitXor => (left.is_integer() || *left == Type::Bool, left.clone()),
        And | Or => (*left == Type::Bool, Type::Bool),
        Equal | NotEqual => (!left.is_record(), Type::Bool),
        Less | LessEqual | Greater | GreaterEqual => (is_ordered, Type::Bool),
    };
    (valid && left == right).then_some(ty)
}

fn math_is_well_typed(function: Math, operands: &[Expr], ty: &Type) -> bool {
    use Math::*;
    let types: Vec<_> = operands.iter().map(|operand| &operand.ty).collect();
    let is_floating = matches!(ty, Type::Float(_) | Type::Complex(_));
    match function {
        Ilogb => *ty == Type::I32 && matches!(types[..], [Type::Float(_)]),
        Powi => is_number(ty) && types == [ty, &Type::I32],
        Ldexp => ty.is_float() && types == [ty, &Type::I32],
        Jn | Yn => ty.is_float() && types == [&Type::I32, ty],
        Fma => ty.is_float() && types == [ty, ty, ty],
        Atan2 | Copysign | Fdim | Fmod | Hypot | Nextafter | Pow | Remainder => is_floating && types == [ty, ty],
        _ => is_floating && types == [ty],
    }
}
