//! The directives that become calls of the runtime.

use crate::clauses::{Clauses, build};
use crate::data::is_mapping;
use crate::{Evaluation, Result, Scope, misplaced};
use acc_directives::{ClauseKind, Directive, DirectiveKind};
use acc_ir::{
    Block, Data, DataAction, DataDirective, DataItem, DeviceChoice, Expr, Operation, Queue, Statement, Type, VarId,
};
use acc_source::Diagnostics;

/// The body of the entry for an executable directive, or for the start of a `data` construct.
pub fn operations(directive: &Directive, scope: &mut dyn Scope, diagnostics: &mut Diagnostics) -> Block {
    build(directive, scope, diagnostics, |clauses| match directive.kind {
        DirectiveKind::Data => {
            let mut block = clauses.data(DataDirective::Begin)?;
            block.extend(clauses.update_clauses(DataAction::UpdateDevice)?);
            Ok(block)
        }
        DirectiveKind::EnterData => clauses.data(DataDirective::Enter),
        DirectiveKind::ExitData => clauses.data(DataDirective::Exit),
        DirectiveKind::Update => clauses.data(DataDirective::Update),
        DirectiveKind::Wait => clauses.conditionally(|clauses| clauses.queue().map(Operation::Wait)),
        DirectiveKind::Init => clauses.conditionally(|clauses| clauses.device().map(Operation::Init)),
        DirectiveKind::Shutdown => clauses.conditionally(|clauses| clauses.device().map(Operation::Shutdown)),
        DirectiveKind::Set => clauses.conditionally(Clauses::set),
        _ => Err(misplaced(directive, false)),
    })
}

/// The body of the entry for a `declare`. `lifetime` is `Declare`, `DeclareStatic` or `Undeclare`.
pub fn declare(
    directive: &Directive,
    lifetime: DataDirective,
    scope: &mut dyn Scope,
    diagnostics: &mut Diagnostics,
) -> Block {
    build(directive, scope, diagnostics, |clauses| {
        clauses.check_declared(lifetime);
        clauses.data(lifetime)
    })
}

/// The body of the entry for the end of the `data` construct, or of the procedure's `declare`, `directive`.
pub fn data_end(directive: &Directive, scope: &mut dyn Scope, diagnostics: &mut Diagnostics) -> Block {
    build(directive, scope, diagnostics, |clauses| {
        let mut block = clauses.update_clauses(DataAction::UpdateSelf)?;
        block.push(Statement::operation(&directive.span, Operation::DataEnd));
        Ok(block)
    })
}

/// Sets a new `Pointer` variable to the address that stands for `host` inside the `host_data` construct.
/// `first` is where the clause's section starts, which tells apart the copies of several sections of one array.
pub fn use_device(
    directive: &Directive,
    spelling: &str,
    host: Expr,
    first: Option<Expr>,
    scope: &mut dyn Scope,
    diagnostics: &mut Diagnostics,
) -> (Block, VarId) {
    let result = scope.function().add_local(".address", Type::Pointer);
    let mut block = vec![Statement::assign(&directive.span, scope.function().place(result), host.clone())];
    let (span, place) = (&directive.span, scope.function().place(result));
    let look_up = |host, if_present| {
        Statement::operation(span, Operation::UseDevice { name: spelling.to_owned(), host, if_present, result })
    };
    let mut lookups = vec![look_up(host.clone(), directive.has(ClauseKind::IfPresent))];
    if let Some(first) = first {
        let back = host.clone().convert(Type::I64) - first.clone().convert(Type::I64);
        let origin = place.clone().load().with(acc_ir::BinaryOp::Offset, back);
        let is_absent = place.clone().load().convert(Type::I64).with(acc_ir::BinaryOp::Equal, host.convert(Type::I64));
        lookups = vec![
            look_up(first, true),
            Statement::assign(span, place, origin),
            Statement::when(span, is_absent, lookups),
        ];
    }
    block.extend(build(directive, scope, diagnostics, |clauses| {
        Ok(match clauses.condition(ClauseKind::If, Evaluation::OnEntry)? {
            Some(condition) => vec![Statement::when(span, condition, lookups)],
            None => lookups,
        })
    }));
    (block, result)
}

impl Clauses<'_> {
    fn data(&mut self, directive: DataDirective) -> Result<Block> {
        let mut items = self.data_items(|action| is_mapping(action) != (directive == DataDirective::Update));
        if directive == DataDirective::DeclareStatic {
            items.iter_mut().for_each(|item| self.keep_initial_value(item));
        }
        let queue = self.queue()?;
        self.data_operation(directive, items, queue)
    }

    /// NVHPC and GCC put such a variable in the device's image with its initial value, and programs count on that.
    /// The copy is `always`, since a file that sees only a declaration may have created it already.
    fn keep_initial_value(&self, item: &mut DataItem) {
        if item.action == DataAction::Create && !item.zero && self.scope.has_initial_value(&item.spelling) {
            (item.action, item.always) = (DataAction::CopyIn, true);
        }
    }

    fn check_declared(&mut self, lifetime: DataDirective) {
        use ClauseKind::*;
        for clause in self.directive.clauses.iter().filter(|_| !self.directive.legacy) {
            match (clause.kind, lifetime) {
                (Copy | Copyout | Present, DataDirective::DeclareStatic) => {
                    self.tolerate(format!("OpenACC allows 'declare {}' only in a procedure", clause.spelling));
                }
                (Link, DataDirective::Declare) => self.tolerate("OpenACC allows 'declare link' only on global data"),
                _ => {}
            }
        }
    }

    /// PGI's `updatein` or `updateout` on a region.
    pub fn update_clauses(&mut self, direction: DataAction) -> Result<Block> {
        let items = self.data_items(|action| action == direction);
        if items.is_empty() {
            return Ok(Vec::new());
        }
        let queue = self.queue()?;
        self.data_operation(DataDirective::Update, items, queue)
    }

    fn data_operation(&mut self, directive: DataDirective, items: Vec<DataItem>, queue: Queue) -> Result<Block> {
        let condition = self.condition(ClauseKind::If, Evaluation::OnEntry)?;
        let finalize = self.directive.has(ClauseKind::Finalize);
        let if_present = self.directive.has(ClauseKind::IfPresent);
        let data = Data { directive, condition, queue, items, finalize, if_present };
        Ok(vec![Statement::operation(&self.directive.span, Operation::Data(data))])
    }

    /// The operation, under the directive's `if` clause.
    fn conditionally(&mut self, operation: impl FnOnce(&mut Self) -> Result<Operation>) -> Result<Block> {
        let span = &self.directive.span;
        let condition = self.condition(ClauseKind::If, Evaluation::OnEntry)?;
        let block = vec![Statement::operation(span, operation(self)?)];
        Ok(match condition {
            Some(condition) => vec![Statement::when(span, condition, block)],
            None => block,
        })
    }

    fn device(&mut self) -> Result<DeviceChoice> {
        let clauses = self.directive.clauses.iter().filter(|clause| clause.kind == ClauseKind::DeviceType);
        let types = clauses.flat_map(|clause| clause.words()).cloned().collect();
        Ok(DeviceChoice { types, number: self.optional_integer(ClauseKind::DeviceNum)? })
    }

    fn set(&mut self) -> Result<Operation> {
        let device = self.device()?;
        if device.types.len() > 1 || device.types == ["*"] {
            return Err(self.directive.error("'set' takes one device type"));
        }
        Ok(Operation::Set { device, default_async: self.optional_integer(ClauseKind::DefaultAsync)? })
    }
}
