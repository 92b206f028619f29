//! What host code asks of the runtime. Expressions are `I64` unless they are addresses or conditions.

use crate::{Expr, HostObject, Launch, RegionKind, Route, StretchPoint, Sweep, Tune, VarId, Variable};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[expect(clippy::large_enum_variant, reason = "a statement keeps it in a box")]
pub enum Operation {
    Data(Data),
    /// Ends the calling thread's innermost `Begin` or `Declare`, with the items as they were evaluated then.
    DataEnd,
    /// `host_data use_device`: sets the `Pointer` variable `result` to the device's address for `host`.
    UseDevice {
        name: String,
        host: Expr,
        if_present: bool,
        result: VarId,
    },
    /// The `wait` directive: `queue.waits` says for what, and `queue.asynchronous` who waits.
    Wait(Queue),
    Init(DeviceChoice),
    Shutdown(DeviceChoice),
    Set {
        device: DeviceChoice,
        default_async: Option<Expr>,
    },
    Stretch(StretchPoint),

    // Only lowering creates the rest. They come between a `RegionBegin` and its `RegionEnd`, on its queue.
    /// Sets the `I64` variables `on_device` to 0 or 1, and `units` to the number of multiprocessors, or of
    /// host threads that the region may use.
    RegionBegin {
        kind: RegionKind,
        offload: Expr,
        queue: Queue,
        on_device: VarId,
        units: VarId,
        /// Set to the threads, and the bytes of shared memory, that a block may have. Also `I64`.
        block_limits: [VarId; 2],
    },
    /// Maps the region's data until its end. At most once in a region.
    RegionData(Vec<DataItem>),
    /// Unmaps the data and, unless the region is asynchronous, waits.
    RegionEnd,
    /// Sets `result` to the scalar at the host address, or to its device copy if it has one. It leaves
    /// `result` alone if the address is null. A front end may put it in the prologue of a region's entry.
    ReadScalar {
        host: Expr,
        result: VarId,
    },
    /// Waits, then sets `result` to the scalar at an address that a kernel could use.
    Fetch {
        address: Expr,
        result: VarId,
    },
    /// Sets `result` to memory that kernels can use until the region ends, copied from the host's `contents`.
    Allocate {
        bytes: Expr,
        contents: Option<Expr>,
        result: VarId,
    },
    /// Sets `result` to memory for the next launch alone. See `acc_abi::SCRATCH_HEADER`.
    Scratch {
        bytes: Expr,
        result: VarId,
    },
    Tune(Tune),
    Launch(Launch),
    Sweep(Sweep),
    SweepEnd,
    /// Adds the addresses from `first` to `last` to the next `SpansAreApart`.
    NoteSpan {
        first: Expr,
        last: Expr,
        is_written: bool,
    },
    /// Sets the `I64` variable to 1 if no written span among those noted shares an address with another, else to 0.
    SpansAreApart(VarId),
    /// Prints a warning at the statement's line, once in a run.
    Warn(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Data {
    pub directive: DataDirective,
    /// `Bool`. A `Begin` whose condition is false still needs its `DataEnd`.
    pub condition: Option<Expr>,
    pub queue: Queue,
    pub items: Vec<DataItem>,
    pub finalize: bool,
    pub if_present: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DataDirective {
    /// The start of a `data` construct.
    Begin,
    /// `declare` in a procedure, which a `DataEnd` closes as well.
    Declare,
    /// `declare` on static data, or on an allocatable at its allocation. It holds the data until an
    /// `Undeclare`, if there is one, whatever `exit data` says.
    DeclareStatic,
    Undeclare,
    Enter,
    Exit,
    Update,
}

/// One name in a data clause.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DataItem {
    pub action: DataAction,
    /// For messages, as the user writes it: `a[0:n]`, `t%x(:)`.
    pub spelling: String,
    /// On a region, the variable that this item covers: all or a section of it, or of what it points to.
    /// Nothing for a member, or for a name that the body does not use.
    pub variable: Option<VarId>,
    /// Whether the item is what the pointer `variable` points to, rather than the variable.
    pub through_pointer: bool,
    pub extent: DataExtent,
    /// The pointer or descriptor through which the data was reached, to be attached if it is itself present.
    pub holder: Option<Holder>,
    /// The record of which the item is a member, with no pointer between them.
    pub record: Option<HostBytes>,
    /// Set by lowering: the data is not the extent's records, but a component of theirs. With `uncertain_end`, there
    /// are as many records as are present.
    pub route: Option<Route>,
    /// The `always`, `zero` and `capture` modifiers.
    pub always: bool,
    pub zero: bool,
    pub capture: bool,
    /// See `acc_abi::flag::NUMBERS`.
    pub holds_numbers: bool,
    /// See `acc_abi::flag::UNCERTAIN_END`.
    pub uncertain_end: bool,
    /// Set by lowering: no clause names the item. See `acc_abi::flag::IMPLICIT`.
    pub implicit: bool,
    /// Set by lowering: see `acc_abi::flag::MAY_BE_END`.
    pub may_be_end: bool,
    /// Set by lowering: no kernel of the region writes the data.
    pub read_only: bool,
    /// Set by lowering: see `acc_abi::flag::RESULT`.
    pub result: bool,
    pub usage: Usage,
    /// Set by lowering: an `I64` variable that receives the device address minus the host address.
    pub bias: Option<VarId>,
}

/// What lowering knows of how a region uses an item. `acc_abi::flag` has the meaning of each condition.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Usage {
    /// `Bool`, as is the next.
    pub may_overreach: Option<Expr>,
    /// As under `if_present`.
    pub is_optional: Option<Expr>,
    pub is_all_used: bool,
    pub is_partly_written: bool,
    pub stores_pointers: bool,
    pub may_expire: bool,
    pub may_expire_on_stack: bool,
    pub has_aliased_bounds: bool,
    /// The bytes of each element that it touches, if that leaves out some members.
    pub members: Option<std::ops::Range<u64>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DataAction {
    Copy,
    CopyIn,
    CopyOut,
    Create,
    Present,
    NoCreate,
    Delete,
    /// `Attach` and `Detach` use only the holder.
    Attach,
    Detach,
    UpdateDevice,
    UpdateSelf,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum DataExtent {
    /// `element_size` bytes at `origin`, repeated over the ranges, slowest first. A null origin is no data.
    Section { origin: Expr, element_size: Expr, ranges: Vec<DataRange> },
    /// What the standard C descriptor (`CFI_cdesc_t`) at this address describes. Null is no data.
    Descriptor(Expr),
    /// Data of unknown size that this address points to or into, which has to be present already.
    Unsized(Expr),
}

/// Elements `first .. first + count`, counted from 0, `stride` bytes apart.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DataRange {
    pub first: Expr,
    pub count: Expr,
    pub stride: Expr,
    /// For messages: the subscript that the user writes for element 0.
    pub lower: Expr,
    /// Each element is a pointer, and the remaining ranges count from where it points.
    pub indirect: bool,
}

/// `size` bytes at a host address, of which the first eight are the data's address.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Holder {
    pub address: Expr,
    pub size: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HostBytes {
    pub address: Expr,
    pub size: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Queue {
    /// A bare `async` is `Queue::DEFAULT`.
    pub asynchronous: Option<Expr>,
    pub waits: Waits,
    /// From `wait(devnum:)`.
    pub wait_device: Option<Expr>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum Waits {
    #[default]
    None,
    All,
    For(Vec<Expr>),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DeviceChoice {
    /// The names in `device_type`, in lower case. Empty means the current type.
    pub types: Vec<String>,
    pub number: Option<Expr>,
}

impl Queue {
    /// `acc_async_noval`.
    pub const DEFAULT: i64 = -1;
}

impl DataItem {
    /// `copy` of a scalar of the host's, which no clause names.
    pub fn copy_of_scalar(id: VarId, variable: &Variable, host: &HostObject) -> DataItem {
        let declared_size = Expr::index(variable.ty.size() as i64);
        let element_size = host.dynamic_type.as_ref().map_or(declared_size, |dynamic| dynamic.size.clone());
        let extent = DataExtent::Section { origin: host.address.clone(), element_size, ranges: Vec::new() };
        DataItem { variable: Some(id), ..DataItem::new(DataAction::Copy, &variable.name, extent) }
    }

    pub fn new(action: DataAction, spelling: impl Into<String>, extent: DataExtent) -> DataItem {
        DataItem {
            action,
            spelling: spelling.into(),
            variable: None,
            through_pointer: false,
            extent,
            holder: None,
            record: None,
            route: None,
            always: false,
            zero: false,
            capture: false,
            holds_numbers: false,
            uncertain_end: false,
            implicit: false,
            may_be_end: false,
            read_only: false,
            result: false,
            usage: Usage::default(),
            bias: None,
        }
    }
}
