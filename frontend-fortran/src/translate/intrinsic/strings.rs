//! Functions of strings.

use super::Call;
use crate::semantics::{Result, Ty};
use crate::translate::builder::{Builder, against};
use crate::translate::character::{blank, part};
use crate::translate::object::Object;
use crate::translate::value::Value;
use acc_ir::{BinaryOp, Expr};

impl Builder<'_> {
    pub(super) fn string_transformation(&mut self, call: &Call) -> Result<Option<Value>> {
        if !matches!(call.name, "trim" | "repeat") {
            return Ok(None);
        }
        let (string, length) = self.string(call.at(0))?;
        if call.name == "trim" {
            return Ok(Some(part(&string, None, Some(self.find_text(&string, &length, true)?))));
        }
        let total = against(&(length.clone() * self.load_index(call.at(1))?), BinaryOp::Max, 0);
        self.build_string(total, |builder, at| builder.character_at(&string, (at - 1) % length + 1)).map(Some)
    }

    pub(super) fn string_function(&mut self, call: &Call) -> Result<Option<Value>> {
        let compare = |builder: &mut Self, op| builder.compare_strings(op, call.at(0), call.at(1)).map(Some);
        match call.name {
            "lge" => compare(self, BinaryOp::GreaterEqual),
            "lgt" => compare(self, BinaryOp::Greater),
            "lle" => compare(self, BinaryOp::LessEqual),
            "llt" => compare(self, BinaryOp::Less),
            "char" => {
                let code = self.load_index(call.at(0))?;
                self.build_string(Expr::index(1), |_, _| code).map(Some)
            }
            "adjustl" | "adjustr" => self.adjusted(call).map(Some),
            "ichar" | "len_trim" | "index" | "scan" | "verify" => {
                let (string, length) = self.string(call.at(0))?;
                let result = match call.name {
                    "ichar" => self.character_at(&string, Expr::index(1)),
                    "len_trim" => self.find_text(&string, &length, true)?,
                    _ => self.search(call, &string, length)?,
                };
                self.integer_value(self.integer_result(call)?, result).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn build_string(&mut self, length: Expr, character: impl FnOnce(&Self, Expr) -> Expr) -> Result<Value> {
        let result = self.scratch(Ty::Character, &[], Some(length.clone()))?;
        let store = |builder: &mut Self, at: &[Expr]| {
            builder.store(result.character(at[0].clone()), character(builder, at[0].clone()));
            Ok(())
        };
        if length.as_integer() == Some(1) { store(self, &[length]) } else { self.each(&[length], store) }?;
        Ok(result.into())
    }

    /// The first position up to `last` that passes the test, or with `back` the last. 0 if there is none.
    fn find(&mut self, last: Expr, back: Expr, test: impl FnOnce(&mut Self, Expr) -> Result<Expr>) -> Result<Expr> {
        let found = self.initialised(".found", Expr::index(0));
        self.each(&[last], |builder, at| {
            let passes = test(builder, at[0].clone())?;
            let wanted = back.with(BinaryOp::Or, against(&found.clone().load(), BinaryOp::Equal, 0));
            builder.store(
                found.clone(),
                Expr::select(wanted.with(BinaryOp::And, passes), at[0].clone(), found.clone().load()),
            );
            Ok(())
        })?;
        Ok(found.load())
    }

    /// The position of the first or the last character that is not blank.
    fn find_text(&mut self, string: &Object, length: &Expr, back: bool) -> Result<Expr> {
        self.find(length.clone(), Expr::bool(back), |builder, at| {
            Ok(builder.character_at(string, at).with(BinaryOp::NotEqual, blank()))
        })
    }

    fn adjusted(&mut self, call: &Call) -> Result<Value> {
        let ((string, length), right) = (self.string(call.at(0))?, call.name == "adjustr");
        let edge = self.find_text(&string, &length, right)?;
        let shift = if right { edge - length.clone() } else { edge - 1 };
        self.build_string(length, |builder, at| {
            let from = at + shift;
            Expr::select(against(&from, BinaryOp::Greater, 0), builder.padded(&string, from), blank())
        })
    }

    /// `index`, `scan` and `verify`.
    fn search(&mut self, call: &Call, string: &Object, length: Expr) -> Result<Expr> {
        let (other, other_length) = self.string(call.at(1))?;
        let back = self.load_or(call.optional(2), self.default_logical(), Expr::bool(false))?;
        let is_index = call.name == "index";
        let last = if is_index { length - other_length.clone() + 1 } else { length };
        self.find(last, back, |builder, at| {
            let witness = builder.find(other_length, Expr::bool(true), |builder, within| {
                let (position, op) =
                    if is_index { (at + within.clone() - 1, BinaryOp::NotEqual) } else { (at, BinaryOp::Equal) };
                Ok(builder.character_at(string, position).with(op, builder.character_at(&other, within)))
            })?;
            Ok(against(&witness, if call.name == "scan" { BinaryOp::NotEqual } else { BinaryOp::Equal }, 0))
        })
    }
}
