//! Statements. Atomic ones have been reduced to single instructions, and OpenCL's teams to whole blocks.

use super::expression::{Text, spelling};
use super::function::{Printer, SLOTS};
use super::place::Space;
use crate::emit::atomics::Instruction;
use crate::emit::foreign::refusal;
use acc_abi::opencl::need;
use acc_ir::*;

impl Printer<'_> {
    pub(super) fn block(&self, block: &[Statement]) {
        for (index, statement) in block.iter().enumerate() {
            self.span.replace(statement.span.clone());
            self.statement(statement, &block[index + 1..]);
        }
    }

    pub(super) fn braced(&self, head: &str, body: &[Statement]) {
        self.line(format!("{head} {{"));
        self.indented(|| self.block(body));
    }

    fn statement(&self, statement: &Statement, following: &[Statement]) {
        match &statement.kind {
            StatementKind::Declare(variable) => self.line(self.declaration(*variable)),
            StatementKind::Cache(_) => {}
            StatementKind::Assign { place, value } => self.line(self.assignment(place, value)),
            StatementKind::If { condition, then, otherwise } => self.branch("", condition, then, otherwise),
            StatementKind::Loop(_) | StatementKind::While { .. } => self.repetition(statement, following),
            StatementKind::Label(label) => self.label(*label),
            StatementKind::Goto(label) => self.jump(*label),
            StatementKind::Call { symbol, arguments, result } => self.call(symbol, arguments, result.as_ref()),
            StatementKind::Return(None) => self.line("return;"),
            StatementKind::Return(Some(value)) => self.line(format!("return {};", self.value(value).code)),
            StatementKind::Atomic { target, old, update } => self.atomic(target, *old, update.as_ref()),
            StatementKind::Stop { message, status } => self.stop(&statement.span, message, *status),
            StatementKind::Collective(collective) => self.collective(collective),
            StatementKind::Region(_) | StatementKind::Operation(_) | StatementKind::Print { .. } => {
                panic!("{}: this was not lowered", statement.span)
            }
        }
    }

    fn assignment(&self, place: &Place, value: &Expr) -> String {
        if let Some(value) = self.guarded_countdown(place, value) {
            return self.store(place, value, Space::Global);
        }
        if place.ty != Type::Pointer {
            return self.update(place, value).unwrap_or_else(|| self.store(place, self.value(value), Space::Global));
        }
        match self.plain.at(place) {
            Some(id) => {
                let pointer = self.pointer_as(value, self.space_of(&self.function.load(id)), self.element(id));
                format!("{} = {};", self.assignee(id), pointer.code)
            }
            None => self.store(place, self.value(value), self.space_of(value)),
        }
    }

    /// The assignment in a form such as `x += y`, if it has one.
    fn update(&self, place: &Place, value: &Expr) -> Option<String> {
        use BinaryOp::*;
        let ExprKind::Binary(op @ (Add | Subtract | Multiply | Divide), old, operand) = &value.kind else {
            return None;
        };
        let is_native = matches!(place.ty, Type::Integer { bits: 32.., .. } | Type::Float(Float::F32 | Float::F64));
        let is_guarded = self.guarded_subtraction(*op, old, operand).is_some();
        if old.as_load() != Some(place) || is_guarded || !is_native || self.is_published(place) {
            return None;
        }
        let (target, symbol) = (self.load(place), spelling(*op).0);
        Some(match (op, operand.as_integer()) {
            (Add | Subtract, Some(1)) => target.postfix(&symbol.repeat(2)).code + ";",
            _ => format!("{} {symbol}= {};", target.code, self.index(operand).code),
        })
    }

    fn branch(&self, lead: &str, condition: &Expr, then: &[Statement], otherwise: &[Statement]) {
        self.braced(&format!("{lead}if ({})", self.value(condition).code), then);
        match otherwise {
            [] => {}
            [Statement { kind: StatementKind::If { condition, then, otherwise }, .. }] => {
                return self.branch("} else ", condition, then, otherwise);
            }
            _ => self.braced("} else", otherwise),
        }
        self.line("}");
    }

    fn call(&self, symbol: &str, arguments: &[Expr], result: Option<&Place>) {
        let arguments = arguments.iter().map(|argument| self.value(argument));
        let call = Text::call(&self.callee(symbol).unwrap_or_default(), arguments);
        self.line(match result {
            Some(place) => self.store(place, call, Space::Global),
            None => call.code + ";",
        });
    }

    /// The routine's name, unless the call is refused.
    fn callee(&self, symbol: &str) -> Option<String> {
        match self.file.program.device_routines.iter().find(|routine| routine.symbol == symbol) {
            None if heap::is_call(symbol) && self.file.is_opencl() => self.refuse(
                "this needs a heap on the device, which OpenCL does not have",
                "free the memory in the block that allocates it, or build without OpenCL",
            ),
            None if symbol == heap::ALLOCATE => return Some("(char *)malloc".to_owned()),
            None if symbol == heap::FREE => return Some("free".to_owned()),
            None => match refusal(symbol, self.file.options, !self.file.is_opencl()) {
                Some((message, help)) => self.refuse(message, help),
                None => return Some(symbol.to_owned()),
            },
            Some(routine) if self.file.is_opencl() => self.refuse(
                format!("'{}' is recursive, which OpenCL does not allow", routine.name),
                "rewrite it as a loop, or build without OpenCL",
            ),
            Some(routine) => return Some(self.file.prototype(routine)),
        }
        None
    }

    /// OpenCL cannot trap, so its runtime reads the stop's number, and a return follows.
    fn stop(&self, span: &Span, message: &str, status: i32) {
        let text = format!("{}: {message}", Span { column: 0, ..span.clone() });
        if self.file.is_opencl() {
            self.file.need(need::STOP);
            let number = self.file.stops.number(span, message, status);
            self.line(format!(
                "atomic_cmpxchg({}, 0U, {number}U); // {}",
                self.file.state(),
                Text::string(text.as_bytes()).code
            ));
        } else {
            self.line(Text::call("printf", [Text::string(b"%s\n"), Text::string(text.as_bytes())]).code + ";");
            self.line("__trap();");
        }
    }

    fn collective(&self, collective: &Collective) {
        let team_call = |name, arguments: Vec<Text>| {
            self.file.team_functions();
            Text::call(name, arguments)
        };
        match collective {
            Collective::Barrier { kind, .. } if self.file.options.omit_barrier == Some(*kind) => {}
            Collective::Barrier { team: Team::Block, .. } => {
                self.line(self.file.choose("__syncthreads();", "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"));
            }
            Collective::Barrier { team: Team::Lanes(threads), .. } => {
                self.line(format!("__syncwarp({});", team_call("acc_lanes", vec![self.value(threads)]).code));
            }
            Collective::Exchange { threads, value, from, result } if self.file.is_opencl() => {
                self.exchange_in_block(threads, value, from, *result);
            }
            Collective::Exchange { threads, value, from, result } => {
                let received =
                    team_call("acc_exchange", [threads, value, from].map(|operand| self.value(operand)).into());
                self.line(self.store(&self.function.place(*result), received, Space::Global));
            }
            Collective::MultiplyAdd { .. } => unreachable!("a listing has no kernel for the tensor cores"),
            Collective::Fence => self.line(self.file.fence() + "();"),
            Collective::Prefetch(_) if self.file.is_opencl() => {}
            Collective::Prefetch(address) => {
                self.line(format!(r#"asm("prefetch.global.L2 [%0];" :: "l"({}));"#, self.value(address).code))
            }
        }
    }

    fn exchange_in_block(&self, threads: &Expr, value: &Expr, from: &Expr, result: VarId) {
        let (space, ty) = (self.space_of(value), &value.ty);
        let (passed, offered) = match ty {
            Type::Pointer => (&Type::U64, self.value(value).cast("ulong")),
            _ => (if ty.size() < 4 { &Type::I32 } else { ty }, self.value(value)),
        };
        self.slot_bytes.update(|bytes| bytes.max(passed.size()));
        let arguments = [Text::atom(SLOTS), self.value(threads), offered, self.value(from)];
        let mut received = Text::call(&self.file.exchange(passed), arguments);
        if *ty == Type::Pointer {
            received = received.cast(&self.pointer_type(space, None));
        }
        self.line(self.store(&self.function.place(result), received, space));
    }

    fn atomic(&self, target: &Place, old: VarId, update: Option<&Expr>) {
        let instruction = Instruction::of(old, update).expect("atomic statements have been expanded");
        let call = match self.file.is_opencl() {
            true => self.opencl_atomic(target, instruction),
            false => self.cuda_atomic(target, instruction),
        };
        if self.is_read(old) {
            self.line(self.store(&self.function.place(old), call, Space::Global));
        } else if update.is_some() {
            self.line(call.code + ";");
        }
    }

    fn opencl_atomic(&self, target: &Place, instruction: Instruction) -> Text {
        let (ty, address) = (&target.ty, self.lvalue(target).prefix("&"));
        let zero = Expr::integer(ty.clone(), 0);
        let operands = match instruction {
            Instruction::Read if self.space_of_place(target) == Space::Constant => return self.lvalue(target),
            Instruction::Read if ty.size() < 4 => return self.read_atomically(target),
            Instruction::Read => vec![&zero],
            Instruction::Combine(_, term) if ty.is_float() => {
                return Text::call(&self.file.atomic_sum(ty, self.atomic_space(target)), [address, self.value(term)]);
            }
            _ => instruction.operands(),
        };
        self.file.need(if ty.size() == 8 { need::WIDE_ATOMICS } else { 0 });
        let name = format!("{}_{}", if ty.size() == 8 { "atom" } else { "atomic" }, function_names(instruction).1);
        Text::call(&name, [address].into_iter().chain(operands.into_iter().map(|operand| self.value(operand))))
    }

    fn cuda_atomic(&self, target: &Place, instruction: Instruction) -> Text {
        let (ty, mut address) = (&target.ty, self.lvalue(target).prefix("&"));
        if let Instruction::Read = instruction {
            return address.cast(&format!("volatile {} *", self.file.view_type(ty))).prefix("*");
        }
        let name = function_names(instruction).0;
        // CUDA's 64-bit forms take `long long`, and only the two that compare have a signed one.
        if ty.is_integer() && ty.size() == 8 {
            let is_signed = ty.is_signed() && matches!(name, "Min" | "Max");
            address = address.cast(if is_signed { "long long *" } else { "unsigned long long *" });
        }
        let operands = instruction.operands().into_iter().map(|operand| self.value(operand));
        Text::call(&format!("atomic{name}"), [address].into_iter().chain(operands))
    }
}

/// How the names of CUDA's function and of OpenCL's end. OpenCL reads by setting no bits.
fn function_names(instruction: Instruction) -> (&'static str, &'static str) {
    use BinaryOp::*;
    match instruction {
        Instruction::Exchange(_) => ("Exch", "xchg"),
        Instruction::CompareAndSwap(..) => ("CAS", "cmpxchg"),
        Instruction::Combine(Add, _) => ("Add", "add"),
        Instruction::Combine(Min, _) => ("Min", "min"),
        Instruction::Combine(Max, _) => ("Max", "max"),
        Instruction::Combine(BitAnd, _) => ("And", "and"),
        Instruction::Combine(BitXor, _) => ("Xor", "xor"),
        Instruction::Combine(BitOr, _) | Instruction::Read => ("Or", "or"),
        Instruction::Combine(op, _) => panic!("no atomic function does {op:?}"),
    }
}
