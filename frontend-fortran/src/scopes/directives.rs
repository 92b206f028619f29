//! What `routine` and `declare` say of symbols.

use super::Builder;
use crate::modules::linker;
use crate::symbols::{Routine, ScopeId, SymbolId, SymbolKind};
use acc_constructs::Binding;
use acc_directives::{ClauseKind, Directive, DirectiveKind, Reference};
use acc_ir::Coverage;

impl Builder<'_> {
    pub(super) fn declarative(&mut self, directive: &Directive, scope: ScopeId) {
        match directive.kind {
            DirectiveKind::Routine => self.routine(directive, scope, self.procedures.get(&scope).copied()),
            DirectiveKind::Declare => self.declare(directive, scope),
            _ => self
                .diagnostics
                .push(directive.error(format!("'{}' must stand among executable statements", directive.kind))),
        }
    }

    /// PGI accepts a `routine` directive just above its procedure.
    pub(super) fn between_procedures(&mut self, directive: &Directive, scope: ScopeId, next: Option<SymbolId>) {
        if directive.kind == DirectiveKind::Routine {
            directive.tolerate("'routine' should stand among a procedure's declarations", self.diagnostics);
            self.routine(directive, scope, next);
        } else {
            self.diagnostics.push(directive.error(format!("'{}' cannot stand between procedures", directive.kind)));
        }
    }

    /// `implied` is the procedure meant if the directive names none.
    fn routine(&mut self, directive: &Directive, scope: ScopeId, implied: Option<SymbolId>) {
        let written = acc_constructs::Routine::of(directive);
        let routine = Routine { level: written.level, bind: written.bind.map(|bind| self.bound_symbol(bind, scope)) };
        if directive.names.is_empty() && implied.is_none() {
            let error = directive.error("this 'routine' directive is in no procedure, and names none");
            return self.diagnostics.push(error.with_help("write 'routine(name)'"));
        }
        let mut procedures = Vec::from_iter(implied.filter(|_| directive.names.is_empty()));
        for name in &directive.names {
            match implied.filter(|&symbol| *name == self.symbols.symbols[symbol].name) {
                Some(procedure) => procedures.push(procedure),
                None => procedures.extend(self.named_routines(name, &routine, scope)),
            }
        }
        for procedure in procedures {
            let first = self.routines.entry(procedure).or_insert_with(|| directive.clone());
            let name = &self.symbols.symbols[procedure].name;
            self.diagnostics.check(acc_constructs::Routine::check_agreement(name, first, directive));
            if let SymbolKind::Procedure(procedure) = &mut self.symbols.symbols[procedure].kind {
                procedure.routine = Some(routine.clone());
            }
        }
    }

    fn named_routines(&mut self, name: &str, routine: &Routine, scope: ScopeId) -> Vec<SymbolId> {
        match self.symbols.lookup(scope, name).map(|symbol| (symbol, &self.symbols.symbols[symbol].kind)) {
            Some((_, SymbolKind::Generic { specifics, .. })) => specifics.clone(),
            Some((symbol, SymbolKind::Procedure(_))) => vec![symbol],
            _ => {
                self.symbols.external_routines.insert(name.to_owned(), routine.clone());
                self.symbols.externals.get(name).copied().into_iter().collect()
            }
        }
    }

    fn bound_symbol(&self, bind: Binding, scope: ScopeId) -> String {
        match bind {
            Binding::Symbol(symbol) => symbol,
            Binding::Name(name) => {
                let name = name.to_ascii_lowercase();
                let known =
                    self.symbols.procedure_named(scope, &name).and_then(|symbol| self.symbols.procedure(symbol));
                known
                    .and_then(|known| known.linker_symbol.clone())
                    .unwrap_or_else(|| linker::external(&name, self.options))
            }
        }
    }

    fn declare(&mut self, directive: &Directive, scope: ScopeId) {
        let is_routine = self.procedures.get(&scope).is_some_and(|procedure| self.routines.contains_key(procedure));
        for clause in &directive.clauses {
            let coverage =
                if clause.kind == ClauseKind::Deviceptr { Coverage::DevicePointer } else { Coverage::Mapped };
            let allocates = !matches!(clause.kind, ClauseKind::Present | ClauseKind::Deviceptr);
            // A call on the device copies nothing in, so the calling region has to map the arrays of a common block.
            let is_left_to_caller = is_routine && clause.kind == ClauseKind::Copyin;
            for symbol in clause.references().iter().flat_map(|r| self.declared_symbols(r, scope)).collect::<Vec<_>>() {
                self.update(symbol, |variable| {
                    if is_left_to_caller && variable.attributes.in_common && variable.rank() > 0 {
                        return;
                    }
                    variable.declared = coverage;
                    let attributes = variable.attributes;
                    variable.follows_allocation =
                        allocates && !attributes.dummy && (attributes.allocatable || attributes.pointer);
                });
            }
        }
    }

    /// A directive that names another scope's variable holds only within its own procedure, so it marks nothing.
    pub(super) fn declared_symbols(&self, reference: &Reference, scope: ScopeId) -> Vec<SymbolId> {
        if reference.common_block {
            let block = linker::common(&reference.name, self.options);
            return self.symbols.scopes[scope].commons.get(&block).cloned().unwrap_or_default();
        }
        self.own(scope, &reference.name).filter(|_| !reference.has_members()).into_iter().collect()
    }
}
