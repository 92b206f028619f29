//! Why a nest is not tiled, or does not get one of its other forms.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declined {
    SeveralNests,
    GangsArePlaced,
    Results,
    BlockSize,
    ShortLoops,
    Body,
    NothingToStage,
    SharedMemory,
    NoGain,
    /// The nest has nothing that the form is for, which is not worth a remark.
    Unrelated,
    UnknownTrips,
    FewTrips,
    Step,
    BlockShape,
    Calls,
    InnerLoops,
    UnknownSizes,
    ChangingLengths,
    LeftToTiles,
}

impl fmt::Display for Declined {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Declined::SeveralNests => "the kernel is not one nest",
            Declined::GangsArePlaced => "its clauses decide which gang has which iteration",
            Declined::Results => "it reduces an array, or leaves a result that depends on the order of its iterations",
            Declined::BlockSize => "the block's size is not a constant number of whole warps",
            Declined::ShortLoops => "the loop on the lanes is too short",
            Declined::Body => "its body has jumps, atomics or private arrays",
            Declined::NothingToStage => "it has no loads that iterations share, and none across the grain",
            Declined::SharedMemory => "the copies would not fit in shared memory",
            Declined::NoGain => "staging would cost more than it saves",
            Declined::Unrelated => "it is another kind of nest",
            Declined::UnknownTrips => "its trip counts are not known before the launch",
            Declined::FewTrips => "that does not pay for its trip counts",
            Declined::Step => "a parallel loop's step is not 1",
            Declined::BlockShape => "its clauses ask for a block that does not suit",
            Declined::Calls => "its body makes a call or may stop",
            Declined::InnerLoops => "its inner loops are too many, differ between iterations or have ordered results",
            Declined::UnknownSizes => "the sizes or strides of its arrays are not known before the launch",
            Declined::ChangingLengths => "the length of a row cannot be worked out ahead of its body",
            Declined::LeftToTiles => "tiles serve it better",
        })
    }
}
