//! Initialisers, with their designators and left-out braces worked out.

use super::Parser;
use crate::Result;
use crate::syntax::{CType, Designator, Expr, ExprKind, Initializer, Kind, Length, typing};
use acc_ir::Type;

/// The position inside one pair of braces: the aggregates that are open, each with the index of its next part.
struct Cursor {
    open: Vec<(CType, u64)>,
}

impl Cursor {
    /// The part at the cursor. Nothing past the end of the innermost aggregate.
    fn part(&self) -> Option<CType> {
        let (aggregate, index) = self.open.last()?;
        match &*aggregate.kind {
            Kind::Array(_, Length::Fixed(count)) if index >= count => None,
            Kind::Array(element, _) => Some(element.clone()),
            Kind::Record(record) => record.members().get(*index as usize).map(|member| member.ty.clone()),
            _ => (*index == 0).then(|| aggregate.clone()),
        }
    }

    fn path(&self, base: &[Designator]) -> Vec<Designator> {
        let steps = self.open.iter().filter_map(|(aggregate, index)| match &*aggregate.kind {
            Kind::Array(..) => Some(Designator::Element(*index)),
            Kind::Record(record) => record.members().get(*index as usize).cloned().map(Designator::Member),
            _ => None,
        });
        base.iter().cloned().chain(steps).collect()
    }

    fn advance(&mut self) {
        while let Some((aggregate, index)) = self.open.last_mut() {
            *index = if aggregate.record().is_some_and(|record| record.is_union) { u64::MAX } else { *index + 1 };
            if self.part().is_some() || self.open.len() == 1 {
                return;
            }
            self.open.pop();
        }
    }
}

impl Parser<'_> {
    /// initializer = assignment | "{" (designators? initializer), ... "}"
    ///
    /// It also gives the type, with the length that an array left open.
    pub(super) fn initializer(&mut self, ty: CType) -> Result<(CType, Initializer)> {
        let mut initializer = Initializer::default();
        let count = if self.peek() == "{" {
            self.braced(&ty, &[], &mut initializer)?
        } else {
            let value = self.assignment()?;
            self.give(&ty, Vec::new(), value, &mut initializer)?
        };
        match ty.array() {
            Some((element, Length::Unknown)) => {
                Ok((Kind::Array(element.clone(), Length::Fixed(count)).into(), initializer))
            }
            _ => Ok((ty, initializer)),
        }
    }

    /// Gives the number of elements that the braces reach.
    fn braced(&mut self, ty: &CType, base: &[Designator], initializer: &mut Initializer) -> Result<u64> {
        self.expect("{")?;
        let (mut cursor, mut count) = (Cursor { open: vec![(ty.clone(), 0)] }, 0);
        while self.peek() != "}" {
            let reached = self.nested(|parser| parser.item(&mut cursor, base, initializer))?;
            count = count.max(reached);
            cursor.advance();
            if !self.eat(",") {
                break;
            }
        }
        self.expect("}").map(|()| count)
    }

    /// Gives the number of outermost elements up to and including the item.
    fn item(&mut self, cursor: &mut Cursor, base: &[Designator], initializer: &mut Initializer) -> Result<u64> {
        let is_designated = matches!(self.peek(), "." | "[");
        if is_designated {
            self.designators(cursor)?;
        }
        let too_many = |parser: &Self| parser.error("this initialiser has too many elements");
        let mut part = cursor.part().ok_or_else(|| too_many(self))?;
        if self.peek() == "{" {
            let path = cursor.path(base);
            if is_designated && !part.is_scalar() {
                initializer.parts.retain(|(earlier, _)| !earlier.starts_with(&path));
            }
            self.braced(&part, &path, initializer)?;
            return Ok(cursor.open[0].1 + 1);
        }
        let value = self.assignment()?;
        if let [(whole, 0)] = cursor.open.as_slice()
            && whole.is_array()
            && takes_whole(whole, &value)
        {
            return self.give(whole, base.to_vec(), value, initializer);
        }
        while !takes_whole(&part, &value) {
            cursor.open.push((part, 0));
            part = cursor.part().ok_or_else(|| too_many(self))?;
        }
        self.give(&part, cursor.path(base), value, initializer)?;
        Ok(cursor.open[0].1 + 1)
    }

    /// designators = ("." name | "[" constant "]")+ "="
    fn designators(&mut self, cursor: &mut Cursor) -> Result<()> {
        let mut aggregate = cursor.open[0].0.clone();
        cursor.open.clear();
        while !self.eat("=") {
            if self.eat(".") {
                let name = self.word()?;
                let path = aggregate.record().and_then(|record| record.find(&name));
                for member in path.ok_or_else(|| self.error(format!("there is no member '{name}'")))? {
                    let siblings = aggregate.record().map_or(&[][..], |record| record.members());
                    let index = siblings.iter().position(|sibling| std::rc::Rc::ptr_eq(sibling, &member));
                    cursor.open.push((aggregate, index.unwrap_or(0) as u64));
                    aggregate = member.ty.clone();
                }
            } else {
                self.expect("[")?;
                cursor.open.push((aggregate, self.integer_constant()?.max(0) as u64));
                if self.peek() == "..." {
                    return Err(self
                        .error("a range in a designator is not available in a region")
                        .with_help("use a loop"));
                }
                self.expect("]")?;
                aggregate = cursor.part().ok_or_else(|| self.error("this designator is outside the array"))?;
            }
        }
        Ok(())
    }

    /// Records one value, and gives the number of elements that it fills.
    fn give(&mut self, ty: &CType, path: Vec<Designator>, value: Expr, initializer: &mut Initializer) -> Result<u64> {
        let (ExprKind::String(bytes), Some((element, length))) = (&*value.kind, ty.array()) else {
            initializer.parts.push((path, self.typed(typing::convert(value, ty))?));
            return Ok(1);
        };
        let room = if let Length::Fixed(count) = length { *count as usize } else { usize::MAX };
        for (index, byte) in bytes.iter().take(room).enumerate() {
            let path = path.iter().cloned().chain([Designator::Element(index as u64)]).collect();
            self.give(element, path, typing::integer(Type::U8, (*byte).into(), value.at), initializer)?;
        }
        Ok(bytes.len() as u64 + 1)
    }
}

/// Whether the value initialises all of a `ty`, rather than its first part.
fn takes_whole(ty: &CType, value: &Expr) -> bool {
    match &*ty.kind {
        Kind::Array(element, _) => matches!(*value.kind, ExprKind::String(_)) && element.is_integer(),
        Kind::Record(_) => ty.is_compatible(&value.ty),
        _ => true,
    }
}

impl PartialEq for Designator {
    fn eq(&self, other: &Designator) -> bool {
        match (self, other) {
            (Designator::Element(a), Designator::Element(b)) => a == b,
            (Designator::Member(a), Designator::Member(b)) => std::rc::Rc::ptr_eq(a, b),
            _ => false,
        }
    }
}
