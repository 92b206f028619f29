//! What the checker keeps in the spare bits of a cell's stamps.

use acc_abi::emulator::TURN;

/// The place of a site in `Findings`, counted from 1. 0 is none.
pub type SiteNumber = u32;

/// Of a write: the last transfer made both sides the same.
pub const AGREED: i64 = 1;
/// Of a write: the last download spoiled the host's value. The device had none if the stamp has no turn, and else an
/// older one.
pub const SPOILED_ON_HOST: i64 = 2;
/// Of a write: an upload has replaced it by an older value. It goes with `HOST_IS_NEWER`.
pub const SPOILED_ON_DEVICE: i64 = 4;
/// Of a write: the host has written since. It is the sign, so that kernels do not read the element unasked.
pub const HOST_IS_NEWER: i64 = i64::MIN;
const SITE_UNIT: i64 = 8;

/// The turn of a write that nobody saw, by a library or the `zero` modifier.
pub const UNSEEN: i64 = TURN;
pub const FIRST_TURN: i64 = 2 * TURN;
/// Leaves room for the turns of any one launch.
pub const LAST_TURN: i64 = i64::MAX / 8 * 7;

/// A site for which there is no room is left unknown.
pub fn site_bits(site: SiteNumber) -> i64 {
    Some(i64::from(site) * SITE_UNIT).filter(|&bits| bits < TURN).unwrap_or(0)
}

pub fn site(stamp: i64) -> SiteNumber {
    ((stamp & (TURN - 1)) / SITE_UNIT) as SiteNumber
}

/// The stamp with another site, and none of the other bits.
pub fn with_site(stamp: i64, site: SiteNumber) -> i64 {
    turn(stamp) + site_bits(site)
}

/// 0 if there has been no such access.
pub fn turn(stamp: i64) -> i64 {
    stamp & -TURN & !HOST_IS_NEWER
}

pub fn device_is_newer(write: i64) -> bool {
    write >= TURN && write & AGREED == 0
}
