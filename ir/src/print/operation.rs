//! Calls of the runtime as text.

use super::clauses::clause;
use super::{Printer, flags, variant};
use crate::*;

impl Printer {
    pub(super) fn operation(&self, operation: &Operation) -> String {
        let assign = |result: &VarId, name: &str, operand: &Expr| {
            format!("{} = {name}({})", self.name(*result), self.expr(operand))
        };
        match operation {
            Operation::Data(data) => self.data(data),
            Operation::DataEnd => "data_end".to_owned(),
            Operation::UseDevice { host, if_present, result, .. } => {
                assign(result, "use_device", host) + &flags(&[(*if_present, "if_present")])
            }
            Operation::Wait(queue) => format!("synchronize{}", self.queue(queue)),
            Operation::Init(device) => format!("init{}", self.device(device)),
            Operation::Shutdown(device) => format!("shutdown{}", self.device(device)),
            Operation::Set { device, default_async } => {
                format!("set{}{}", self.device(device), self.optional("default_async", default_async))
            }
            Operation::RegionBegin { offload, queue, on_device, units, .. } => {
                format!("{}, {}{}", self.name(*on_device), assign(units, "region_begin", offload), self.queue(queue))
            }
            Operation::RegionData(items) => format!("region_data{}", self.data_items(items)),
            Operation::RegionEnd => "region_end".to_owned(),
            Operation::ReadScalar { host, result } => assign(result, "read_scalar", host),
            Operation::Fetch { address, result } => assign(result, "fetch", address),
            Operation::Allocate { bytes, contents, result } => {
                assign(result, "allocate", bytes) + &self.optional("from", contents)
            }
            Operation::Tune(tune) => format!("{} = tune({})", self.names_of(&tune.block), self.expr(&tune.iterations)),
            Operation::Scratch { bytes, result } => assign(result, "scratch", bytes),
            Operation::Launch(Launch { kernel, grid, block, arguments, .. }) => {
                let shape = clause("grid", self.exprs(grid)) + &clause("block", self.exprs(block));
                format!("launch kernel {}({}){shape}", kernel.index(), self.exprs(arguments))
            }
            Operation::Sweep(sweep) => {
                let (held, arrays) = (self.names_of(&[sweep.is_held]), self.names_of(&[sweep.from, sweep.to]));
                let name = match sweep.residual {
                    Some(_) => "residual",
                    None if sweep.radius == 0 => "copy_sweep",
                    None => "sweep",
                };
                format!(
                    "{held} = {name}({arrays}){} steps({})",
                    clause("counts", self.exprs(&sweep.counts)),
                    sweep.most_steps
                )
            }
            Operation::SweepEnd => "sweep_end".to_owned(),
            Operation::NoteSpan { first, last, is_written } => {
                format!("note_span({}, {}){}", self.expr(first), self.expr(last), flags(&[(*is_written, "written")]))
            }
            Operation::SpansAreApart(result) => format!("{} = spans_are_apart", self.name(*result)),
            Operation::Stretch(point) => format!("stretch {point:?}"),
            Operation::Warn(message) => format!("warn({message:?})"),
        }
    }

    fn data(&self, data: &Data) -> String {
        [
            format!("data {}", variant(data.directive)),
            self.optional("if", &data.condition),
            self.queue(&data.queue),
            self.data_items(&data.items),
            flags(&[(data.finalize, "finalize"), (data.if_present, "if_present")]),
        ]
        .concat()
    }

    fn device(&self, device: &DeviceChoice) -> String {
        clause("device_type", device.types.join(", ")) + &self.optional("device_num", &device.number)
    }

    pub(super) fn queue(&self, queue: &Queue) -> String {
        let waits = match &queue.waits {
            Waits::None => String::new(),
            Waits::All => " wait".to_owned(),
            Waits::For(queues) => clause("wait", self.exprs(queues)),
        };
        self.optional("async", &queue.asynchronous) + &waits + &self.optional("devnum", &queue.wait_device)
    }

    pub(super) fn data_items(&self, items: &[DataItem]) -> String {
        items.iter().map(|item| clause(&variant(item.action).replace("y_", "y"), self.data_item(item))).collect()
    }

    fn data_item(&self, item: &DataItem) -> String {
        [
            format!("{:?} {}", item.spelling, self.extent(&item.extent)),
            clause(if item.through_pointer { "target_of" } else { "of" }, self.names_of(item.variable.as_slice())),
            self.optional("holder", &item.holder.as_ref().map(|holder| holder.address.clone())),
            self.optional("record", &item.record.as_ref().map(|record| record.address.clone())),
            flags(&[(item.always, "always"), (item.zero, "zero"), (item.capture, "capture")]),
            flags(&[(item.implicit, "implicit"), (item.may_be_end, "may_be_end")]),
            flags(&[(item.read_only, "read_only"), (item.result, "result"), (item.uncertain_end, "uncertain_end")]),
            self.optional("may_overreach", &item.usage.may_overreach),
            self.optional("optional", &item.usage.is_optional),
            flags(&[(item.usage.is_all_used, "all_used"), (item.usage.is_partly_written, "partly_written")]),
            flags(&[(item.usage.stores_pointers, "stores_pointers"), (item.usage.may_expire, "may_expire")]),
            flags(&[
                (item.usage.has_aliased_bounds, "aliased_bounds"),
                (item.usage.may_expire_on_stack, "may_expire_on_stack"),
            ]),
            clause("bias", self.names_of(item.bias.as_slice())),
        ]
        .concat()
    }

    fn extent(&self, extent: &DataExtent) -> String {
        match extent {
            DataExtent::Section { origin, element_size, ranges } => {
                let ranges: String = ranges.iter().map(|range| self.range(range, element_size)).collect();
                format!("{} bytes at {}{ranges}", self.expr(element_size), self.expr(origin))
            }
            DataExtent::Descriptor(address) => format!("described at {}", self.expr(address)),
            DataExtent::Unsized(address) => format!("unsized at {}", self.expr(address)),
        }
    }

    fn range(&self, DataRange { first, count, stride, indirect, .. }: &DataRange, element_size: &Expr) -> String {
        let stride = if stride == element_size { String::new() } else { format!(" by {}", self.expr(stride)) };
        format!("[{}:{}{stride}{}]", self.expr(first), self.expr(count), flags(&[(*indirect, "indirect")]))
    }
}
