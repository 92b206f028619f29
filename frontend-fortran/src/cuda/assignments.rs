//! Assignments to and from device data. A plain copy is one transfer, what involves only the device is a region, and anything
//! else is computed on the host.

use super::Respeller;
use super::references::{Designator, Uses};
use super::statements::Block;
use crate::symbols::{Memory, Procedure};
use crate::syntax::token::{self, Token};

/// Stream 0 makes it synchronous, and the call first waits for the work that it must follow.
pub const KERNELS: &str = "!$acc kernels async(acc__queue_of(0))";

pub fn region(statements: impl IntoIterator<Item = String>) -> impl Iterator<Item = String> {
    [KERNELS.to_owned()].into_iter().chain(statements).chain(["!$acc end kernels".to_owned()])
}

impl<'a> Respeller<'a> {
    /// Returns whether it has added statements that stand for this one.
    pub(super) fn assignment(&mut self, index: usize, tokens: &'a [Token], block: &mut Block) -> bool {
        let reader = self.reader(index);
        let Some((left, right)) = token::split_once(tokens, "=") else { return false };
        let Some(target) = reader.whole_designator(left) else { return false };
        if self.prefix_function(index, &target, right, block) {
            return true;
        }
        if let [name] = right
            && self.is_bare_call(index, name)
        {
            block.add([self.written(index, tokens) + "()"]);
            return true;
        }
        let (mut uses, is_to_device) = (reader.uses(right), target.memory == Memory::Device);
        if uses.values.is_empty() && !is_to_device {
            return false;
        }
        reader.scan_subscripts(left, &mut uses);
        let (to, from) = (self.text(index, &target.written), self.edited(index, right, &uses.edits));
        let is_on_device = !uses.has_host_array && !uses.has_call && !uses.values.is_empty();
        let is_scalar = !uses.has_host_array && !uses.has_call && uses.values.iter().all(|value| value.rank == 0);
        match reader.whole_designator(right).filter(|source| is_transfer(&target, source)) {
            _ if is_to_device
                && target.rank > 0
                && is_on_device
                && reader
                    .whole_designator(right)
                    .is_none_or(|source| !(source.is_whole && is_transfer(&target, &source))) =>
            {
                block.add(region([format!("{to} = {from}")]));
                return true;
            }
            Some(source) => self.transfer(index, &target, &from, source.memory == Memory::Device, block),
            None if target.rank == 0 && is_on_device && uses.has_reduction => {
                let result = block.temporary(&self.type_name(index, target.ty), 0);
                block.add(region([format!("{result} = {from}")]));
                self.transfer(index, &target, &result, false, block);
                return true;
            }
            None if !is_to_device => return false,
            None => self.through_temporary(index, &target, (right, &mut uses), is_scalar, block),
        }
        uses.problem
            .inspect(|problem| self.refuse(index, problem, "assign the subscript to a variable of the host first"));
        true
    }

    /// NVHPC lets `cudaDeviceSynchronize` and its kin go without parentheses.
    fn is_bare_call(&self, index: usize, name: &Token) -> bool {
        let symbols = &self.scopes.symbols;
        symbols
            .lookup(self.scope(index), &name.text)
            .and_then(|symbol| symbols.procedure(symbol))
            .is_some_and(Procedure::is_in_library)
    }

    /// `from` has the target's type and rank.
    fn transfer(&self, index: usize, target: &Designator, from: &str, is_from_device: bool, block: &mut Block) {
        let (to, is_to_device) = (self.text(index, &target.written), target.memory == Memory::Device);
        let may_reshape = target.is_whole && target.is_allocatable && !target.is_exposed;
        let sides = u8::from(is_to_device) + 2 * u8::from(is_from_device);
        let from = if may_reshape { block.repeatable(from) } else { from.to_owned() };
        if may_reshape {
            block.add([
                format!("if (acc__differ({to}, {from}) /= 0) then"),
                format!("if (allocated({to})) deallocate({to})"),
                format!("allocate({to}, mold={from})"),
            ]);
            block.add(is_to_device.then(|| format!("call acc__allocated({to}, 0)")));
            block.add(["end if"]);
        }
        block.add([format!("call acc__assign({to}, {from}, {sides})")]);
    }

    /// The host computes the value, as a scalar if it is sure to be one.
    fn through_temporary(
        &mut self,
        index: usize,
        target: &Designator,
        (value, uses): (&[Token], &mut Uses),
        is_scalar: bool,
        block: &mut Block,
    ) {
        let (to, rank) = (self.text(index, &target.written), if is_scalar { 0 } else { target.rank });
        let temporary = block.temporary(&self.type_name(index, target.ty), rank);
        let guard =
            if target.is_whole && target.is_allocatable { format!("if (allocated({to})) ") } else { String::new() };
        block.add((rank > 0).then(|| format!("{guard}allocate({temporary}, mold={to})")));
        let problem = uses.problem;
        self.evaluate(index, value, std::mem::replace(uses, Uses { problem, ..Uses::default() }), block, |text| {
            format!("{temporary} = {text}")
        });
        if rank < target.rank || target.has_vector_subscript {
            block.add(region([format!("{to} = {temporary}")]));
        } else {
            self.transfer(index, target, &temporary, false, block);
        }
    }
}

fn is_transfer(target: &Designator, source: &Designator) -> bool {
    target.ty == source.ty && target.rank == source.rank && !target.has_vector_subscript && !source.has_vector_subscript
}
