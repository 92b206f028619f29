//! `cutensorex`'s running sums. Each becomes a region, which finds its arrays on the device if they are present.
//!
//! The module's other functions are Fortran's own, and an assignment of them to device data is a region in any case.

use super::Respeller;
use super::assignments::KERNELS;
use super::references::Designator;
use super::statements::Block;
use crate::syntax::token::{self, Token};

impl<'a> Respeller<'a> {
    /// The module's name for the function that a token names.
    pub(super) fn prefix_name(&self, index: usize, token: &Token) -> Option<&'a str> {
        let symbols = &self.scopes.symbols;
        let symbol = &symbols.symbols[symbols.lookup(self.scope(index), token.name()?)?];
        (symbols.scopes[symbol.scope].name == "cutensorex").then_some(&symbol.name)
    }

    /// Returns whether `value` has such a function.
    pub(super) fn prefix_function(
        &mut self,
        index: usize,
        target: &Designator,
        value: &[Token],
        block: &mut Block,
    ) -> bool {
        let Some(name) = value.iter().find_map(|token| self.prefix_name(index, token)) else { return false };
        let list = token::group(&value[1..])
            .filter(|(_, rest)| rest.is_empty() && self.prefix_name(index, &value[0]).is_some());
        let items = list.map_or(Vec::new(), |(inside, _)| token::items(inside));
        let dummies: &[&str] = if name == "count_prefix" {
            &["mask", "dim", "segment", "exclusive"]
        } else {
            &["array", "dim", "mask", "segment", "exclusive"]
        };
        let argument = |dummy: &str| {
            let keyed = items
                .iter()
                .find(|item| item.len() > 2 && item[0].text == dummy && item[1].is("="))
                .map(|item| &item[2..]);
            let placed = items
                .get(dummies.iter().position(|known| *known == dummy)?)
                .filter(|item| token::find(item, "=").is_none());
            keyed.or(placed.copied()).map(|tokens| self.written(index, tokens))
        };
        let terms = match (argument("array"), argument("mask")) {
            _ if target.rank != 1 || argument("segment").is_some() => None,
            (Some(array), None) => Some(format!("acc__terms = {array}")),
            (array, Some(mask)) => {
                Some(format!("acc__terms = 0\nwhere ({mask}) acc__terms = {}", array.as_deref().unwrap_or("1")))
            }
            (None, None) => None,
        };
        let (first, is_exclusive) = (argument(dummies[0]), argument("exclusive").unwrap_or(".false.".into()));
        let Some((terms, first)) = terms.zip(first) else {
            let help = "write 'x = f(...)' with arrays of rank 1, and without 'segment'";
            self.refuse(index, &format!("this use of '{name}' is not supported"), help);
            return true;
        };
        let (to, ty) = (block.repeatable(&self.text(index, &target.written)), self.type_name(index, target.ty));
        block.declarations.extend([format!("{ty}, allocatable :: acc__terms(:)"), format!("{ty} :: acc__sum")]);
        block.declarations.extend(["integer(8) :: acc__at".into(), "logical :: acc__is_exclusive".into()]);
        if target.is_whole && target.is_allocatable && !target.is_exposed {
            block.add([format!("if (.not. allocated({to})) then"), format!("allocate({to}(size({first})))")]);
            block.add(
                (target.memory == crate::symbols::Memory::Device).then(|| format!("call acc__allocated({to}, 0)")),
            );
            block.add(["end if"]);
        }
        let text = format!(
            "allocate(acc__terms(size({to}, kind=8)))\nacc__is_exclusive = {is_exclusive}\nassociate (acc__sums => {to})\n\
             {KERNELS} create(acc__terms)\n{terms}\nacc__sum = 0\nif (acc__is_exclusive) then\n{}\nelse\n{}\nend if\n\
             !$acc end kernels\nend associate",
            scan(true),
            scan(false)
        );
        block.add(text.lines());
        true
    }
}

fn scan(is_exclusive: bool) -> String {
    let (add, store) =
        ("acc__sum = acc__sum + acc__terms(acc__at)", "acc__sums(lbound(acc__sums, 1) - 1 + acc__at) = acc__sum");
    let (first, second) = if is_exclusive { (store, add) } else { (add, store) };
    format!("do acc__at = 1, size(acc__terms, kind=8)\n{first}\n{second}\nend do")
}
