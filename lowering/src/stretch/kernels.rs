//! What the kernels that the runtime launches for sweeps have in common.

use crate::analysis::{Coordinate, Rim, Stencil};
use crate::builder::{Builder, Code};
use crate::pass::Session;
use acc_ir::*;
use std::cmp::Reverse;

/// A box, along the fastest axis, the middle one and the slowest.
#[derive(Clone)]
pub struct Cells {
    pub counts: [Expr; 3],
    /// In bytes, as `I64`.
    pub strides: [Expr; 3],
}

/// A kernel in the making, with the parameters that `acc_abi::sweep` asks for.
pub struct SweepKernel {
    code: Code,
    /// The host's value for each parameter.
    arguments: Vec<(VarId, Expr)>,
    /// How many of the first are the runtime's to set.
    words: usize,
}

impl Cells {
    /// In bytes, for so many cells along each axis.
    pub fn distance(&self, cells: [Expr; 3]) -> Expr {
        let parts =
            cells.into_iter().zip(&self.strides).map(|(cells, stride)| cells.convert(Type::I64) * stride.clone());
        parts.fold(Expr::index(0), |sum, part| sum + part)
    }

    pub fn with_rim(&self, stencil: &Stencil) -> Cells {
        let counts = [0, 1, 2].map(|axis| self.counts[axis].clone() + 2 * stencil.rim_widths()[axis]);
        Cells { counts, strides: self.strides.clone() }
    }

    /// The same as `reach`, for a box with its rim.
    pub fn reach_of_rim(&self, rim: &Rim) -> [Expr; 2] {
        let along = |axis: usize, Coordinate { is_from_end, offset }| {
            self.counts[axis].clone() * i64::from(is_from_end) + offset
        };
        let [low, high] = rim.ends.map(|cell| self.distance([0, 1, 2].map(|axis| along(axis, cell[axis]))));
        [low, high + self.strides[0].clone()]
    }

    /// The bytes around the first cell that hold the box and its neighbours.
    pub fn reach(&self, stencil: &Stencil) -> [Expr; 2] {
        let offsets = stencil.neighbours.iter().map(|(_, offset)| *offset);
        // In a regular layout, addresses are in the order of their slowest offsets.
        let order = |offset: &[i64; 3]| [offset[2], offset[1], offset[0]];
        let ends = [offsets.clone().min_by_key(order), offsets.max_by_key(order)];
        let [low, high] = ends.map(|offset| self.distance(offset.unwrap_or_default().map(Expr::index)));
        [low, high + self.distance(self.counts.clone().map(|count| count - 1)) + stencil.to.place.ty.size() as i64]
    }
}

impl Builder for SweepKernel {
    fn code(&mut self) -> &mut Code {
        &mut self.code
    }
}

impl SweepKernel {
    pub fn new(host: &Code, words: usize) -> SweepKernel {
        let Function { name, language, rules, .. } = &host.function;
        let function = Function {
            name: name.clone(),
            span: host.span.clone(),
            language: *language,
            rules: rules.clone(),
            ..Function::default()
        };
        SweepKernel { code: Code::new(function, &host.span), arguments: Vec::new(), words }
    }

    /// The next of the parameters that the runtime sets.
    pub fn word(&mut self, name: &str, ty: Type) -> Expr {
        assert!(self.arguments.len() < self.words, "the runtime's parameters come first");
        let parameter = self.function().add_local(name, ty.clone());
        self.arguments.push((parameter, Expr::index(0).convert(ty)));
        self.get(parameter)
    }

    /// The host's box, with `I32` counts.
    pub fn take_cells(&mut self, element: &Type, Cells { counts, strides: [_, row, plane] }: &Cells) -> Cells {
        let counts = counts.clone().map(|count| self.parameter(".count", count.convert(Type::I32)));
        let [row, plane] = [row, plane].map(|stride| self.parameter(".stride", stride.clone()));
        Cells { counts, strides: [Expr::index(element.size() as i64), row, plane] }
    }

    /// Brings a value over from the host.
    pub fn parameter(&mut self, name: &str, value: Expr) -> Expr {
        if value.as_integer().is_some() {
            return value;
        }
        let parameter = self.function().add_local(name, value.ty.clone());
        self.arguments.push((parameter, value));
        self.get(parameter)
    }

    /// The runtime compares arguments as bytes, so they are ordered to leave no padding. The host has tested that what a
    /// kernel writes lies apart from all else.
    pub fn finish(mut self, purpose: &str, grid: [Expr; 3], block: [i64; 2], session: &mut Session) -> Launch {
        self.arguments[self.words..].sort_by_key(|(_, value)| Reverse(value.ty.alignment()));
        let (parameters, arguments): (Vec<_>, _) = self.arguments.into_iter().unzip();
        let mut function = Function { parameters, body: self.code.block, ..self.code.function };
        let key = without_names(&function);
        let kernel = session.sweep_kernels.get(&key).copied().unwrap_or_else(|| {
            let name = format!("{}_{purpose}", function.name);
            function.symbol = session.kernel_symbol(&name, function.span.line, Processor::Device);
            let unaliased =
                function.parameters.iter().copied().filter(|id| function.variables[*id].ty == Type::Pointer).collect();
            let (processor, block_threads) = (Processor::Device, Some((block[0] * block[1]) as u32));
            session.program.kernels.push(Kernel {
                function,
                processor,
                unaliased,
                block_threads,
                resident_blocks: None,
                likely: Vec::new(),
            })
        });
        session.sweep_kernels.insert(key, kernel);
        Launch {
            kernel,
            grid,
            block: [block[0], block[1], 1].map(Expr::index),
            arguments,
            keeps_scratch: Expr::bool(false),
            bytes: Expr::index(0),
        }
    }
}

fn without_names(function: &Function) -> Vec<u8> {
    let mut function = Function { name: String::new(), span: Span::default(), ..function.clone() };
    function.variables.iter_mut().for_each(|variable| (variable.name, variable.span) = Default::default());
    walk_block_mut(&mut function.body, &mut |statement| statement.span = Span::default());
    postcard::to_stdvec(&function).expect("every type of the IR can be serialised")
}
